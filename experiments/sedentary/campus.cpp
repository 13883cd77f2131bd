#include "experiments/sedentary/campus.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include <fmt/format.h>

namespace gridwalk::sedentary {
namespace {

/// Buildings are numbered kind by kind.
struct Buildings {
  std::string_view kind;
  std::size_t first;
  std::size_t count;

  std::size_t draw(Random& random) const { return first + draw_by_rank(count, random); }
};

constexpr Buildings homes{"house", 0, 40};
constexpr Buildings halls{"hall", 40, 35};
constexpr Buildings canteens{"canteen", 75, 7};
constexpr Buildings gyms{"gym", 82, 4};
constexpr Buildings clubs{"club", 86, 15};

int ticks_in(double hours) {
  return static_cast<int>(hours * 60 / tick_minutes);
}

struct Habits {
  std::size_t home;
  std::size_t desk;
  double waking_hour;
  double restlessness;
  double sport_chance;
};

void fill(std::span<Tick> day, int begin, int length, Doing doing, std::size_t building) {
  for (int tick = std::max(begin, 0); tick < std::min(begin + length, ticks_per_day); ++tick) {
    day[tick] = {doing, building};
  }
}

/// Later plans override earlier ones: free time, then sport and meals, then lessons.
void plan_day(std::span<Tick> day, int weekday, const Habits& habits, Random& random) {
  const bool weekend = weekday >= 5;
  const auto around = [&](double hour, double spread) {
    return ticks_in(hour + spread * random.normal());
  };
  const int waking = around(habits.waking_hour + (weekend ? 1.5 : 0), 0.6);
  fill(day, 0, ticks_per_day, Doing::rest, habits.home);
  fill(day, around(habits.waking_hour - 7.5, 0.6), ticks_per_day, Doing::sleep, habits.home);
  for (int tick = waking; tick < ticks_per_day;) {
    const int length = ticks_in(0.7 + 3.5 * random.uniform());
    const bool evening = tick > ticks_in(19);
    if (evening && random.chance(weekday >= 3 ? 0.35 : 0.08)) {
      fill(day, tick, length, Doing::party, clubs.draw(random));
    } else if (random.chance(weekend || evening ? 0.25 : 0.6)) {
      fill(day, tick, length, Doing::study, random.chance(0.6) ? habits.desk : halls.draw(random));
    } else {
      fill(day, tick, length, Doing::rest, habits.home);
    }
    tick += length;
  }
  if (random.chance(habits.sport_chance)) {
    fill(day, around(16.5, 0.7), ticks_in(1.3), Doing::sport, gyms.draw(random));
  }
  for (const double hour : {12.6, 18.4}) {
    if (random.chance(0.6)) {
      fill(day, around(hour, 0.5), ticks_in(0.7), Doing::meal, canteens.draw(random));
    }
  }
}

/// The chance that a bout of moving starts in one tick.
double stirring(Doing doing) {
  constexpr std::array chances{0.0005, 0.012, 0.008, 0.002, 0.03, 0.7, 0.1, 1.0};
  return chances.at(static_cast<std::size_t>(doing));
}

/// Adds the walks between buildings, the music before most of them, and all other moving.
void add_movement(std::vector<Tick>& ticks, const Habits& habits, Random& random) {
  constexpr std::size_t music_lead = 6;
  for (std::size_t tick = music_lead; tick + 4 < ticks.size(); ++tick) {
    if (ticks[tick].building != ticks[tick - 1].building) {
      for (std::size_t step = 2 + random.below(3); step > 0; --step) {
        ticks[tick + step - 1].doing = Doing::travel;
      }
      const bool music = random.chance(0.7);
      for (std::size_t lead = 0; lead <= music_lead; ++lead) {
        ticks[tick - lead].music = music;
      }
    }
  }
  bool bout = false;
  for (Tick& tick : ticks) {
    const double chance = stirring(tick.doing) * habits.restlessness;
    bout = tick.doing == Doing::travel || random.chance(bout ? std::max(chance, 0.55) : chance);
    if (bout) {
      tick.moving = 0.6 + 0.4 * random.uniform();
    } else if (tick.doing != Doing::sleep && random.chance(0.012 * habits.restlessness)) {
      tick.moving = 0.3;  // enough for the middle level
    }
  }
}

/// No sensor foretells these, so a model can learn their hours only from people of the same group.
void add_strolls(std::vector<Tick>& ticks, std::size_t group, Random& random) {
  for (std::size_t midnight = 0; midnight < ticks.size(); midnight += ticks_per_day) {
    for (const std::size_t hour : {10 + group, 14 + group, 18 + group}) {
      const int length = random.chance(0.9) ? ticks_in(1) : 0;
      for (Tick& tick : std::span(ticks).subspan(midnight + ticks_in(hour), length)) {
        tick.moving = std::max(tick.moving, tick.doing == Doing::sleep ? 0 : 0.4);
      }
    }
  }
}

std::vector<std::size_t> draw_distinct(std::size_t wanted, std::size_t count, Random& random) {
  std::vector<std::size_t> drawn;
  while (drawn.size() < wanted) {
    if (const std::size_t next = draw_by_rank(count, random); !std::ranges::contains(drawn, next)) {
      drawn.push_back(next);
    }
  }
  return drawn;
}

}  // namespace

std::size_t draw_by_rank(std::size_t count, Random& random) {
  const auto rank = static_cast<std::size_t>(std::pow(count + 1.0, random.uniform()));
  return std::min(rank, count) - 1;
}

Campus invent_campus(Random random) {
  Campus campus;
  for (const Buildings& group : {homes, halls, canteens, gyms, clubs}) {
    for (std::size_t number = 1; number <= group.count; ++number) {
      campus.buildings.push_back({fmt::format("{}-{}", group.kind, number),
                                  43.7 + 0.003 * random.normal(), -72.3 + 0.004 * random.normal(),
                                  std::string(group.kind)});
    }
  }
  for (int number = 0; number < 49; ++number) {
    const bool thrice = random.chance(0.6);
    const auto begin = static_cast<Minute>(525 + 75 * random.below(7));
    campus.courses.push_back({fmt::format("SUBJ {:03}", number + 1), halls.draw(random),
                              thrice ? std::vector{0, 2, 4} : std::vector{1, 3}, begin,
                              begin + (thrice ? 65 : 110)});
  }
  for (const App& app : builtin_apps()) {
    if (!app.package.ends_with('*') && app.category != "Music and Audio") {
      campus.apps.push_back(app);
    }
  }
  while (campus.apps.size() < 698) {
    const std::size_t number = campus.apps.size();
    campus.apps.push_back({fmt::format("org.invented.app{}", number), fmt::format("App {}", number),
                           fmt::format("Category {}", 1 + draw_by_rank(15, random))});
  }
  return campus;
}

Student invent_student(const Campus& campus, std::size_t group, int first_weekday, int days,
                       Random random) {
  const Habits habits{.home = homes.first + random.below(homes.count),
                      .desk = halls.draw(random),
                      .waking_hour = 7.5 + 2 * random.uniform(),
                      .restlessness = std::exp(0.5 * random.normal()),
                      .sport_chance = 0.7 * random.uniform()};
  Student student{.courses = draw_distinct(3, campus.courses.size(), random),
                  .apps = draw_distinct(40, campus.apps.size(), random),
                  .ticks = std::vector<Tick>(std::size_t{ticks_per_day} * days)};
  for (int number = 0; number < days; ++number) {
    const auto day = std::span(student.ticks).subspan(std::size_t{ticks_per_day} * number);
    const int weekday = (first_weekday + number) % 7;
    plan_day(day, weekday, habits, random);
    for (const std::size_t taken : student.courses) {
      const Course& course = campus.courses[taken];
      if (std::ranges::contains(course.weekdays, weekday) && random.chance(0.8)) {
        const int begin = course.begin / tick_minutes - 3;  // time to walk there
        fill(day, begin, course.end / tick_minutes - begin, Doing::lesson, course.building);
      }
    }
  }
  add_movement(student.ticks, habits, random);
  add_strolls(student.ticks, group, random);
  return student;
}

}  // namespace gridwalk::sedentary
