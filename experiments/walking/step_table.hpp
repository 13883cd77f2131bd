#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "experiments/toolkit/input/measurements.hpp"
#include "experiments/toolkit/input/table.hpp"

namespace gridwalk::walking {

inline constexpr int minutes_per_hour = 60;
inline constexpr int hours_per_day = 24;
inline constexpr int minutes_per_day = minutes_per_hour * hours_per_day;

inline constexpr Role steps_role{"steps", "steps step_count step_total total_steps num_steps step"};

/// A minute with steps in it. Those with none are never kept, so a long gap costs nothing.
struct StepMinute {
  /// Minutes since 1970: in UTC where that is known, and on the participant's clock.
  std::int32_t utc = 0;
  std::int32_t local = 0;
  float steps = 0;
};

/// By participant, in order of time.
using MinutesByPerson = std::map<std::string, std::vector<StepMinute>>;

/// What was met on the way, for the notes.
struct Tally {
  std::size_t rows = 0;
  std::size_t rows_without_time = 0;
  std::size_t missing_counts = 0;
  /// Counts for a time that already had one, and those of them that differed from it.
  std::size_t repeats = 0;
  std::size_t conflicts = 0;

  Tally& operator+=(const Tally& other);
};

struct StepTable {
  MinutesByPerson minutes;
  Tally tally;
};

/// Reads a table with a row for each minute or part of one, or Fitabase's wide one, with a row
/// for each hour. Throws UnfitTable for one of totals over longer spans.
StepTable read_step_table(const TextTable& table, int threads);

/// Shares out each total evenly over its span.
std::vector<StepMinute> spread_over_minutes(const std::vector<Measurement>& totals);

/// Leaves each of a person's minutes once, in order of time.
void join_minutes(std::vector<StepMinute>& minutes, Tally& tally);

}  // namespace gridwalk::walking
