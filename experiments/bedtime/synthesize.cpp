#include "experiments/bedtime/synthesize.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/ranges.h>

#include "experiments/toolkit/input/files.hpp"
#include "experiments/toolkit/input/times.hpp"
#include "kernels/core/parallel.hpp"
#include "kernels/core/random.hpp"

namespace gridwalk::bedtime {
namespace {

/// 2018-09-01. Times here are minutes from its midnight.
constexpr std::int64_t first_midnight = 17'775 * seconds_per_day;
constexpr double hour = 60;
constexpr double whole_day = 24 * hour;

struct Use {
  double start = 0;
  double minutes = 0;
};

/// One kind of day: when the phone is used, and the night that follows. Times count from midnight.
struct Routine {
  std::vector<Use> uses;
  double bedtime = 0;
  double wake = 0;
  bool has_alarm = false;
};

/// Works some days of a cycle, which need not be a week. The afternoon's use of the phone shows the
/// kind of day, and so how late the night will be: that is what prediction can find.
class InventedPerson {
 public:
  InventedPerson(std::string name, bool switches_off, Random random)
      : name_(std::move(name)), random_(random), switches_off_(switches_off) {
    constexpr std::array<std::pair<int, int>, 4> cycles{{{5, 7}, {5, 7}, {3, 4}, {1, 2}}};
    std::tie(working_days_, cycle_) = cycles[random_.below(cycles.size())];
    phase_ = static_cast<int>(random_.below(cycle_));
    const double bedtime = between(22.3, 24.3) * hour;
    const double wake = 5 * std::round((bedtime + between(6.5, 8) * hour) / 5);
    work_ = {usual_uses(10), bedtime, wake, true};
    leisure_ = {usual_uses(30), bedtime + between(50, 100), wake + between(80, 140), false};
  }

  void live(int days) {
    double up = 12 * hour;
    for (int day = 0; day < days; ++day) {
      const Routine& routine = (day + phase_) % cycle_ < working_days_ ? work_ : leisure_;
      const double midnight = day * whole_day;
      const double bedtime = midnight + routine.bedtime + 14 * random_.normal();
      const double put_down = bedtime - between(1, 12);
      spend_day(routine, midnight, up, put_down);
      up = spend_night(routine, midnight, put_down, bedtime);
    }
  }

  std::string log() {
    std::ranges::stable_sort(events_, {}, &Logged::second);
    std::string text = "Date,Moment,Event\n";
    for (const auto& [second, code] : events_) {
      std::string time = format_time(first_midnight + second);
      time[time.find('T')] = ',';
      text.append(time).append(",").append(code) += '\n';
    }
    return text;
  }

  const std::string& diary() const { return diary_; }

 private:
  struct Logged {
    std::int64_t second;
    const char* code;
  };

  double between(double least, double most) { return least + (most - least) * random_.uniform(); }

  void add(double time, const char* code) { events_.push_back({std::llround(time * 60), code}); }

  /// Gives the end of the use.
  double use_phone(double start, double minutes, bool moves) {
    if (moves) {
      add(start - 0.05, "AA");
    }
    add(start, "SON");
    add(start + minutes, "SOFF");
    return start + minutes;
  }

  std::vector<Use> usual_uses(double longest) {
    std::vector<Use> uses;
    for (int slot = 8; slot < 23; ++slot) {
      uses.push_back({(slot + random_.uniform()) * hour, between(0.3, 1) * longest});
    }
    return uses;
  }

  void spend_day(const Routine& routine, double midnight, double up, double put_down) {
    std::vector<Use> uses;
    for (const Use& usual : routine.uses) {
      if (random_.chance(0.85)) {
        uses.push_back({midnight + usual.start + 2 * random_.normal(), usual.minutes});
      }
    }
    for (int glance = 0; glance < 40; ++glance) {
      uses.push_back({between(up, put_down), between(0.2, 2.5)});
    }
    std::ranges::sort(uses, {}, &Use::start);

    // On an evening out the phone stays in a pocket; some people are away on a working day too.
    const double last_use = put_down - between(8, 30);
    const bool goes_out = random_.chance(0.08);
    const double pocketed = goes_out ? last_use - between(3, 4) * hour : last_use;
    if (goes_out) {
      add(pocketed, "AWAY");
      add(last_use - 1, "HOME");
    }
    if (routine.has_alarm && up < midnight + 10 * hour) {
      add(up + between(30, 50), "AWAY");
      add(midnight + between(16, 17) * hour, "HOME");
    }
    double free_from = up;
    for (const Use& use : uses) {
      if (use.start > free_from + 0.2 && use.start + use.minutes < pocketed - 0.2) {
        free_from = use_phone(use.start, use.minutes, random_.chance(0.7));
      }
    }
    use_phone(last_use, put_down - last_use, true);
  }

  /// Gives the time at which the person has put the phone down again in the morning.
  double spend_night(const Routine& routine, double midnight, double put_down, double bedtime) {
    const bool rings = routine.has_alarm && !switches_off_;
    double wake = midnight + routine.wake + (rings ? 0 : 20 * random_.normal());
    const double fate = random_.uniform();
    const bool is_off = switches_off_ || fate < 0.03;
    if (switches_off_) {
      add(put_down + 0.1, "POFF");
    } else if (is_off) {
      add(between(bedtime, wake - hour), "POFF");  // a flat battery
    } else {
      disturb(bedtime, wake);
      wake = rings ? ring(wake) : wake;
    }
    const double picked_up = wake + between(0.3, rings ? 20 : 10);
    if (is_off) {
      add(picked_up - 0.2, "PON");
    }
    if (fate > 0.97) {
      add(put_down - 35, "AWAY");  // the night is spent elsewhere
      add(picked_up + 1, "HOME");
    }
    surround(put_down, wake, picked_up);
    const auto stamp = [](double time) {
      return format_time(first_midnight + 60 * std::llround(time));
    };
    diary_ += fmt::format("{},{},{},{}\n", name_, stamp(midnight).substr(0, 10), stamp(bedtime),
                          stamp(wake));
    return use_phone(picked_up, between(8, 20), true);
  }

  /// A look at the phone around 3 a.m., or a message that nobody reads.
  void disturb(double bedtime, double wake) {
    const double fate = random_.uniform();
    if (fate < 0.2) {
      const double day = std::floor(wake / whole_day) * whole_day;
      const double time = day + 3 * hour + 35 * random_.normal();
      use_phone(std::clamp(time, bedtime + 35, wake - hour), between(1, 12), true);
    } else if (fate < 0.4) {
      const double time = between(bedtime, wake - 10);
      add(time, "INT");
      use_phone(time, between(0.2, 2), false);
    }
  }

  /// Gives the ring that gets the person up.
  double ring(double time) {
    for (int snoozes = 0; snoozes < 3 && random_.chance(0.25); ++snoozes) {
      add(time, "ALARM");
      use_phone(time + 0.1, 0.2, random_.chance(0.5));
      time += 9;
    }
    add(time, "ALARM");
    add(time + 0.2, "AA");
    return time;
  }

  /// What BES goes by, each only loosely tied to the sleep.
  void surround(double put_down, double wake, double picked_up) {
    if (random_.chance(0.7)) {
      add(put_down - between(0, 90), "CHARGE");
      add(picked_up + between(0, 40), "UNPLUG");
    }
    add(put_down - between(0, 60), "DARK");
    add(wake + between(-60, 20), "LIGHT");
    add(put_down + between(-90, 30), "QUIET");
    add(wake + between(-40, 50), "NOISE");
  }

  std::string name_;
  Random random_;
  bool switches_off_;
  int working_days_ = 0;
  int cycle_ = 1;
  int phase_ = 0;
  Routine work_;
  Routine leisure_;
  std::vector<Logged> events_;
  std::string diary_;
};

}  // namespace

void synthesize_cohort(const SyntheticRequest& request, int people, int days) {
  Texts diaries(people);
  parallel_for(people, request.threads, [&](std::size_t index) {
    const std::string name = fmt::format("p{:0{}}", index + 1, fmt::formatted_size("{}", people));
    InventedPerson person(name, index % 6 == 5, Random(request.seed).keyed(index));
    person.live(days);
    write_text(request.folder / "events" / (name + ".csv"), person.log());
    diaries[index] = person.diary();
  });
  write_text(request.folder / "diary.csv",
             fmt::format("participant,date,bedtime,wake_time\n{}", fmt::join(diaries, "")));
}

void synthesize(const SyntheticRequest& request) {
  const bool is_paper = request.size == SyntheticSize::paper;
  synthesize_cohort(request, is_paper ? 30 : 12, 13);
}

}  // namespace gridwalk::bedtime
