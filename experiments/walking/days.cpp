#include "experiments/walking/days.hpp"

#include <map>
#include <utility>

#include "experiments/toolkit/input/zone.hpp"

namespace gridwalk::walking {
namespace {

/// A date and an hour of it.
std::pair<std::int32_t, int> hour_of(const StepMinute& minute) {
  const std::int64_t hour = floor_divide(minute.local, minutes_per_hour);
  const std::int64_t date = floor_divide(hour, hours_per_day);
  return {date, hour - date * hours_per_day};
}

/// At a clock change, only one of the two clocks may show it.
bool is_next(const StepMinute& minute, const StepMinute& next) {
  return next.utc == minute.utc + 1 || next.local == minute.local + 1;
}

}  // namespace

std::vector<WornDay> worn_days(std::span<const StepMinute> minutes, int least_hours) {
  struct Day {
    Hours with_steps;
    Hours walks;
    Hours walks_by_midnight;
  };
  std::map<std::int32_t, Day> days;
  auto today = days.end();
  std::size_t brisk_minutes = 0;
  for (std::size_t now = 0; now < minutes.size(); ++now) {
    const auto [date, hour] = hour_of(minutes[now]);
    if (today == days.end() || today->first != date) {
      today = days.try_emplace(date).first;
    }
    today->second.with_steps.set(hour);

    const bool goes_on = now > 0 && is_next(minutes[now - 1], minutes[now]);
    brisk_minutes = minutes[now].steps < least_walk_steps ? 0 : 1 + (goes_on ? brisk_minutes : 0);
    if (brisk_minutes < least_walk_minutes) {
      continue;
    }
    // The minute that completes a walk also marks those that led up to it.
    const std::size_t unmarked = brisk_minutes == least_walk_minutes ? brisk_minutes : 1;
    for (const StepMinute& minute : minutes.first(now + 1).last(unmarked)) {
      const auto [its_date, its_hour] = hour_of(minute);
      if (its_date == date) {
        today->second.walks.set(its_hour);
        today->second.walks_by_midnight.set(its_hour);
      } else {
        days[its_date].walks.set(its_hour);
      }
    }
  }
  std::vector<WornDay> worn;
  for (const auto& [date, day] : days) {
    if (std::cmp_greater_equal(day.with_steps.count(), least_hours)) {
      worn.push_back({date, day.walks, day.walks_by_midnight});
    }
  }
  return worn;
}

}  // namespace gridwalk::walking
