#include "experiments/sedentary/synthesize.hpp"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <utility>

#include <fmt/compile.h>
#include <fmt/ranges.h>

#include "experiments/sedentary/campus.hpp"
#include "experiments/sedentary/synthesize_surveys.hpp"
#include "experiments/toolkit/input/files.hpp"
#include "experiments/toolkit/input/times.hpp"
#include "kernels/core/parallel.hpp"

namespace gridwalk::sedentary {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t tick_seconds = tick_minutes * seconds_per_minute;

struct Term {
  int people;
  /// Since 1970.
  std::int64_t first_day;
  int days;
};

/// The small one, from 2013-03-04, spans a clock change; the other is StudentLife's spring term.
constexpr Term small_term{6, 15'768, 14};
constexpr Term paper_term{49, 15'791, 70};

/// A file in the making.
struct Log {
  std::string text;

  template <class Format, class... Values>
  void add(const Format& format, const Values&... values) {
    fmt::format_to(std::back_inserter(text), format, values...);
  }
};

/// Lists the spans in which a state holds, if they last long enough.
class SpanLog {
 public:
  SpanLog(std::string header, std::int64_t shortest)
      : log_{std::move(header)}, shortest_(shortest) {}

  void note(std::int64_t time, bool holds) {
    if (!holds && since_ != 0 && time - since_ >= shortest_) {
      log_.add(FMT_COMPILE("{},{}\n"), since_, time);
    }
    if (holds != (since_ != 0)) {
      since_ = holds ? time : 0;
    }
  }

  const std::string& text() const { return log_.text; }

 private:
  Log log_;
  std::int64_t shortest_;
  std::int64_t since_ = 0;
};

/// What one student's phone and dining card record.
class Phone {
 public:
  Phone(const Campus& campus, const Student& student, Random random)
      : campus_(campus), student_(student), random_(random), app_(student.apps[0]) {}

  void record(const Tick& tick, std::int64_t utc, std::int64_t local) {
    // Off for about a fifth of the time, in stretches of half a day.
    on_ = random_.chance(on_ ? 1 - 1 / 760.0 : 1 / 190.0);
    const bool in_use = tick.doing != Doing::sleep && (tick.music || random_.chance(0.08));
    const bool starts = tick.doing != std::exchange(doing_, tick.doing);
    note_spans(tick, utc, in_use, starts);
    if (starts) {
      note_start(tick, utc, local);
    }
    if (!on_) {
      return;
    }
    sample_motion_and_sound(tick, utc);
    const std::int64_t number = utc / tick_seconds;
    if (number % 2 == 0) {
      sample_place(tick, utc + 7);
    }
    if (in_use) {
      app_ = student_.apps[draw_by_rank(student_.apps.size(), random_)];
    }
    if (number % 5 == 4) {
      sample_apps(tick, utc + 25);
    }
  }

  void write(const fs::path& folder, const std::string& id, std::size_t number) const {
    const auto sensing = [&](std::string_view sensor, const std::string& text) {
      write_text(folder / "sensing" / sensor / fmt::format("{}_{}.csv", sensor, id), text);
    };
    sensing("activity", activity_.text);
    sensing("audio", audio_.text);
    sensing("gps", gps_.text);
    sensing("wifi_location", wifi_.text);
    sensing("conversation", talk_.text());
    sensing("dark", dark_.text());
    sensing("phonecharge", charging_.text());
    sensing("phonelock", locked_.text());
    write_text(folder / "app_usage" / fmt::format("running_app_{}.csv", id), apps_.text);
    // As in StudentLife, not everybody has these two.
    if (number % 3 != 2) {
      write_text(folder / "dinning" / (id + ".txt"), dining_.text);
    }
    if (number % 2 == 0) {
      write_text(folder / "calendar" / fmt::format("calendar_{}.csv", id), calendar_.text);
    }
  }

 private:
  static bool is_social(const Tick& tick) {
    return tick.doing == Doing::lesson || tick.doing == Doing::meal || tick.doing == Doing::party;
  }

  void note_spans(const Tick& tick, std::int64_t utc, bool in_use, bool starts) {
    if (starts) {
      plugged_in_ = random_.chance(tick.doing == Doing::sleep ? 0.8 : 0.15);
      in_pocket_ = random_.chance(tick.doing == Doing::sleep ? 0.9 : 0.25);
    }
    charging_.note(utc, on_ && plugged_in_);
    dark_.note(utc, on_ && in_pocket_);
    locked_.note(utc, on_ && !in_use);
    const double talk = tick.doing == Doing::sleep ? 0.002 : 0.07;
    talk_.note(utc, on_ && random_.chance(is_social(tick) ? 0.8 : talk));
  }

  void note_start(const Tick& tick, std::int64_t utc, std::int64_t local) {
    const std::int64_t day = floor_divide(local, seconds_per_day);
    const Minute clock = minute_of(local - day * seconds_per_day);
    const Minute hour = clock / 60;
    if (tick.doing == Doing::meal) {
      const std::string time = format_time(local + 31);
      const char* meal = hour < 15 ? "Lunch" : "Supper";
      dining_.add(FMT_COMPILE("{} {},{},{}\n"), time.substr(0, 10), time.substr(11),
                  campus_.buildings[tick.building].name, random_.chance(0.15) ? "Snack" : meal);
    }
    if (tick.doing == Doing::party || tick.doing == Doing::sport) {
      // Some events are entered only after they took place.
      const std::int64_t logged = utc + (random_.chance(0.2) ? 3 : -5) * seconds_per_hour;
      const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(day))};
      calendar_.add(FMT_COMPILE("e{},phone,{},1,{}/{}/{},{}:{:02} {}\n"), utc, logged,
                    static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                    static_cast<int>(date.year()), (hour + 11) % 12 + 1, clock % 60,
                    hour < 12 ? "AM" : "PM");
    }
  }

  void sample_motion_and_sound(const Tick& tick, std::int64_t utc) {
    const int gait = tick.doing == Doing::sport && random_.chance(0.5) ? 2 : 1;
    const double unsure = tick.moving > 0 ? 0.15 : 0.01;
    for (std::int64_t sample = 0; sample < 23; ++sample) {
      const int motion = random_.chance(tick.moving) ? gait : 0;
      activity_.add(FMT_COMPILE("{},{}\n\n"), utc + sample * 13 / 5,
                    random_.chance(unsure) ? 3 : motion);
    }
    const double quiet = tick.doing == Doing::sleep ? 0.97 : 0.75;
    const double loud = tick.moving > 0 || is_social(tick) ? 0.8 : 1 - quiet;
    for (std::int64_t sample = 0; sample < 3; ++sample) {
      const int sound = random_.chance(is_social(tick) ? 0.7 : 0.25) ? 1 : 2;
      audio_.add(FMT_COMPILE("{},{}\n\n"), utc + sample * 20, random_.chance(loud) ? sound : 0);
    }
  }

  void sample_place(const Tick& tick, std::int64_t utc) {
    const bool outside = tick.doing == Doing::travel;
    const Building& building = campus_.buildings[tick.building];
    if (outside || random_.chance(0.05)) {
      wifi_.add(FMT_COMPILE("{},near[{}; {}; ],\n"), utc, building.name,
                campus_.buildings[random_.below(campus_.buildings.size())].name);
    } else if (random_.chance(0.8)) {
      wifi_.add(FMT_COMPILE("{},in[{}],\n"), utc, building.name);
    }
    if (random_.chance(0.6)) {
      const double spread = outside ? 0.002 : 0.0001;
      const double latitude = building.latitude + spread * random_.normal();
      const double longitude = building.longitude + spread * random_.normal();
      const char* state = random_.chance(outside ? 0.9 : 0.15) ? "moving" : "stationary";
      gps_.add(FMT_COMPILE("{},network,wifi,40.0,{:.7f},{:.7f},0.0,0.0,0.0,{},\n"), utc, latitude,
               longitude, random_.chance(0.1) ? "" : state);
    }
  }

  /// The app in use has two tasks, so that it is the commonest.
  void sample_apps(const Tick& tick, std::int64_t utc) {
    const std::string_view front =
        tick.music ? "com.pandora.android" : std::string_view(campus_.apps[app_].package);
    int task = 0;
    for (const std::string_view package :
         {front, front, std::string_view("com.android.launcher")}) {
      apps_.add(FMT_COMPILE("s{0},phone,{0},{1}.Main,{1},{2},1,1,{1}.Main,{1}\n"), utc, package,
                ++task);
    }
  }

  const Campus& campus_;
  const Student& student_;
  Random random_;
  std::size_t app_;
  Doing doing_ = Doing::travel;
  bool on_ = true;
  bool plugged_in_ = false;
  bool in_pocket_ = false;

  Log activity_{"timestamp, activity inference\n"};
  Log audio_{"timestamp, audio inference\n"};
  Log gps_{
      "time,provider,network_type,accuracy,latitude,longitude,altitude,bearing,speed,"
      "travelstate\n"};
  Log wifi_{"time,location\n"};
  Log apps_{
      "\ufeffid,device,timestamp,RUNNING_TASKS_baseActivity_mClass,"
      "RUNNING_TASKS_baseActivity_mPackage,RUNNING_TASKS_id,RUNNING_TASKS_numActivities,"
      "RUNNING_TASKS_numRunning,RUNNING_TASKS_topActivity_mClass,"
      "RUNNING_TASKS_topActivity_mPackage\n"};
  Log dining_;
  Log calendar_{"\ufeffid,device,timestamp,ACCOUNT_LABEL,DATE,TIME\n"};
  SpanLog talk_{"start_timestamp, end_timestamp\n", 0};
  SpanLog dark_{"start,end\n", seconds_per_hour};
  SpanLog charging_{"start,end\n", seconds_per_hour};
  SpanLog locked_{"start,end\n", seconds_per_hour};
};

std::string id_of(std::size_t person) {
  return fmt::format("u{:02}", person);
}

void write_apps(const fs::path& folder, const Campus& campus) {
  Log apps{"package,name,category\n"};
  for (const App& app : campus.apps) {
    apps.add(FMT_COMPILE("{},{},{}\n"), app.package, app.name, app.category);
  }
  write_text(folder / "app_usage" / "apps.csv", apps.text);
}

void write_places(const fs::path& folder, const Campus& campus) {
  Log places{"place,type\n"};
  for (const Building& building : campus.buildings) {
    places.add(FMT_COMPILE("{},{}\n"), building.name, building.kind);
  }
  write_text(folder / "sensing" / "wifi_location" / "places.csv", places.text);
}

void write_timetable(const fs::path& folder, const Campus& campus) {
  Texts courses;
  for (const Course& course : campus.courses) {
    Texts periods;
    for (const int weekday : course.weekdays) {
      periods.push_back(
          fmt::format(R"({{"day": {}, "start": "{:02}:{:02}", "end": "{:02}:{:02}"}})", weekday + 1,
                      course.begin / 60, course.begin % 60, course.end / 60, course.end % 60));
    }
    courses.push_back(fmt::format(R"("{}": {{"location": "{}", "periods": [{}]}})", course.name,
                                  campus.buildings[course.building].name,
                                  fmt::join(periods, ", ")));
  }
  write_text(folder / "education" / "class_info.json",
             fmt::format("{{\n{}\n}}\n", fmt::join(courses, ",\n")));
}

void write_enrolment(const fs::path& folder, const Campus& campus, const Term& term,
                     const std::vector<std::vector<std::size_t>>& courses_of_person) {
  std::string enrolment;
  std::string deadlines = "uid";
  for (int day = 0; day < term.days; ++day) {
    deadlines += "," + format_time((term.first_day + day) * seconds_per_day).substr(0, 10);
  }
  for (std::size_t person = 0; person < courses_of_person.size(); ++person) {
    const std::vector<std::size_t>& courses = courses_of_person[person];
    enrolment += id_of(person);
    for (const std::size_t course : courses) {
      enrolment += "," + campus.courses[course].name;
    }
    enrolment += '\n';
    deadlines += "\n" + id_of(person);
    for (int day = 0; day < term.days; ++day) {
      const auto is_due = [&](std::size_t course) {
        return (day + course) % (7 + course % 8) == 0;
      };
      deadlines += fmt::format(",{}", std::ranges::count_if(courses, is_due));
    }
  }
  write_text(folder / "education" / "class.csv", enrolment);
  write_text(folder / "education" / "deadlines.csv", deadlines + "\n");
}

}  // namespace

void synthesize(const SyntheticRequest& request) {
  const Term term = request.size == SyntheticSize::paper ? paper_term : small_term;
  const Random random(request.seed);
  const Campus campus = invent_campus(random.keyed(0));
  const std::int64_t midnight = term.first_day * seconds_per_day;
  std::vector<std::vector<std::size_t>> courses_of_person(term.people);
  parallel_for(term.people, request.threads, [&](std::size_t person) {
    const Random own = random.keyed(person + 1);
    const Student student = invent_student(campus, group_of_student(person),
                                           weekday_of(term.first_day), term.days, own.keyed(0));
    courses_of_person[person] = student.courses;
    Phone phone(campus, student, own.keyed(1));
    Zone zone("America/New_York");
    const std::int64_t end = zone.utc(midnight + term.days * seconds_per_day);
    for (std::int64_t utc = zone.utc(midnight); utc < end; utc += tick_seconds) {
      const std::int64_t local = zone.local(utc);
      phone.record(student.ticks[(local - midnight) / tick_seconds], utc, local);
    }
    phone.write(request.folder, id_of(person), person);
  });
  write_apps(request.folder, campus);
  write_places(request.folder, campus);
  // As in the real data, a small term has the surveys of people whose logs it lacks.
  Texts students;
  for (int person = 0; person < paper_term.people; ++person) {
    students.push_back(id_of(person));
  }
  write_surveys(request.folder / "survey", students, random.keyed(paper_term.people + 1));
  write_timetable(request.folder, campus);
  write_enrolment(request.folder, campus, term, courses_of_person);
}

}  // namespace gridwalk::sedentary
