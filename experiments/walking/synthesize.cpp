#include "experiments/walking/synthesize.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <span>
#include <utility>

#include <fmt/ranges.h>

#include "experiments/toolkit/input/times.hpp"
#include "experiments/walking/days.hpp"
#include "kernels/core/random.hpp"

namespace gridwalk::walking {
namespace {

constexpr int waking_hour = 7;
constexpr int bed_hour = 22;

struct Size {
  std::size_t people;
  int days;
  /// People join on one of so many days from 3 August 2015.
  int joining_days;
};

constexpr Size small_size{.people = 12, .days = 21, .joining_days = 14};
constexpr Size paper_size{.people = 41, .days = 52, .joining_days = 120};
constexpr std::int64_t opening_date = 16'650;

struct Walker {
  std::string id;
  std::int64_t first_date = 0;
  /// For each minute from the first date's midnight.
  std::vector<int> steps;

  std::int64_t time(std::size_t minute) const {
    return first_date * seconds_per_day + static_cast<std::int64_t>(minute) * seconds_per_minute;
  }
};

/// Both ends included.
struct Between {
  int least;
  int most;

  int draw(Random& random) const {
    return least + static_cast<int>(random.below(most - least + 1));
  }
};

struct Bout {
  Between minutes;
  Between steps;
};

constexpr Bout full_walk{{6, 22}, {75, 125}};
constexpr Bout dash{{1, least_walk_minutes - 1}, {70, 140}};
constexpr Bout stroll{{5, 20}, {25, least_walk_steps - 1}};
constexpr Bout pottering{{1, 4}, {4, 35}};

void add_bout(std::span<int> day, int hour, const Bout& bout, Random& random) {
  const int start = hour * minutes_per_hour + Between{0, 44}.draw(random);
  for (int& steps : day.subspan(start, bout.minutes.draw(random))) {
    steps = std::max(steps, bout.steps.draw(random));
  }
}

void fill_day(std::span<int> day, bool is_weekend, const std::array<int, 2>& own_hours,
              Random& random) {
  for (int hour = waking_hour; hour < bed_hour; ++hour) {
    const double habit = (hour == own_hours[0] ? 0.7 : 0) +
                         (hour == own_hours[1] && !is_weekend ? 0.45 : 0) +
                         (hour == 10 && is_weekend ? 0.5 : 0);
    for (const auto& [bout, chance] : {std::pair(full_walk, 0.012 + habit), std::pair(dash, 0.3),
                                       std::pair(stroll, 0.1), std::pair(pottering, 0.9)}) {
      if (random.chance(chance)) {
        add_bout(day, hour, bout, random);
      }
    }
  }
}

Walker invent_walker(std::size_t number, const Size& size, Random random) {
  Walker walker{.id = std::to_string(101 + number),
                .first_date = opening_date + Between{0, size.joining_days - 1}.draw(random),
                .steps = std::vector<int>(static_cast<std::size_t>(size.days) * minutes_per_day)};
  const Between awake{waking_hour, bed_hour - 1};
  const std::array own_hours{awake.draw(random), awake.draw(random)};
  for (std::size_t day = 0; std::cmp_less(day, size.days); ++day) {
    if (random.chance(0.9)) {
      fill_day(std::span(walker.steps).subspan(day * minutes_per_day, minutes_per_day),
               weekday_of(walker.first_date + static_cast<std::int64_t>(day)) >= 5, own_hours,
               random);
    }
  }
  return walker;
}

/// As in 4/13/2016 1:00:00 PM.
std::string fitabase_time(std::int64_t time) {
  const std::chrono::year_month_day date{
      std::chrono::sys_days(std::chrono::days(time / seconds_per_day))};
  const std::int64_t hour = time / seconds_per_hour % hours_per_day;
  return fmt::format("{}/{}/{} {}:{:02}:00 {}", unsigned{date.month()}, unsigned{date.day()},
                     int{date.year()}, (hour + 11) % 12 + 1,
                     time / seconds_per_minute % minutes_per_hour, hour < 12 ? "AM" : "PM");
}

std::string wide_rows(const Walker& walker) {
  std::string text;
  for (std::size_t minute = 0; minute < walker.steps.size(); minute += minutes_per_hour) {
    text += fmt::format("{},{},{}\r\n", walker.id, fitabase_time(walker.time(minute)),
                        fmt::join(std::span(walker.steps).subspan(minute, minutes_per_hour), ","));
  }
  return text;
}

std::string narrow_rows(const Walker& walker) {
  std::string text;
  for (std::size_t minute = 0; minute < walker.steps.size(); ++minute) {
    text += fmt::format("{},{}\r\n", fitabase_time(walker.time(minute)), walker.steps[minute]);
  }
  return text;
}

/// Minutes with no steps have no row.
std::string sparse_rows(const Walker& walker, char before_clock) {
  std::string text;
  for (std::size_t minute = 0; minute < walker.steps.size(); ++minute) {
    if (walker.steps[minute] > 0) {
      std::string time = format_time(walker.time(minute));
      std::ranges::replace(time, 'T', before_clock);
      text += fmt::format("{},{},{}\n", walker.id, time, walker.steps[minute]);
    }
  }
  return text;
}

}  // namespace

void synthesize(const SyntheticRequest& request) {
  const Size size = request.size == SyntheticSize::paper ? paper_size : small_size;
  std::string wide = "Id,ActivityHour";
  for (int minute = 0; minute < minutes_per_hour; ++minute) {
    wide += fmt::format(",Steps{:02}", minute);
  }
  wide += "\r\n";
  std::string heartsteps = "user.index,steps.utime.local,steps\n";
  std::string plain = "participant,time,steps\n";
  for (std::size_t number = 0; number < size.people; ++number) {
    const Walker walker = invent_walker(number, size, Random(request.seed).keyed(number));
    switch (number % 4) {
      case 0:
        wide += wide_rows(walker);
        break;
      case 1:
        write_text(request.folder / (walker.id + "_minuteStepsNarrow_20150801_20160131.csv"),
                   "ActivityMinute,Steps\r\n" + narrow_rows(walker));
        break;
      case 2:
        heartsteps += sparse_rows(walker, ' ');
        break;
      default:
        plain += sparse_rows(walker, 'T');
    }
  }
  write_text(request.folder / "minuteStepsWide_merged.csv", wide);
  write_text(request.folder / "jbsteps.csv", heartsteps);
  write_text(request.folder / "steps.csv", plain);
}

}  // namespace gridwalk::walking
