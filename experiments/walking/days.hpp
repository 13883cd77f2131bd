#pragma once

#include <bitset>
#include <cstdint>
#include <span>
#include <vector>

#include "experiments/walking/step_table.hpp"

namespace gridwalk::walking {

/// A walk is this many minutes in a row, or more, each with at least so many steps.
inline constexpr int least_walk_minutes = 5;
inline constexpr int least_walk_steps = 60;

using Hours = std::bitset<hours_per_day>;

struct WornDay {
  /// Days since 1970 on the participant's clock.
  std::int32_t date = 0;
  /// The hours that a walk touches.
  Hours walks;
  /// Those of them that were known at the day's end. A walk that starts at 23:58 is not yet one.
  Hours walks_by_midnight;

  bool operator==(const WornDay&) const = default;
};

/// The days with steps in at least `least_hours` of their hours, in order.
/// The minutes must be in order of time.
std::vector<WornDay> worn_days(std::span<const StepMinute> minutes, int least_hours);

}  // namespace gridwalk::walking
