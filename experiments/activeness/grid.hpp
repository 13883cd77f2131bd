#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "engine/study/setting.hpp"
#include "experiments/activeness/readings.hpp"
#include "kernels/core/matrix.hpp"
#include "kernels/neural/workers.hpp"

namespace gridwalk::activeness {

/// One person's signals on a regular grid of slots. The grid runs in real time, so a change of the
/// clock neither cuts nor folds it.
struct Person {
  std::string name;
  std::int64_t step_minutes = 1;
  /// Of the first slot, in seconds of UTC.
  std::int64_t start = 0;
  /// The local clock less UTC, by the slot from which it holds.
  std::map<std::size_t, std::int32_t> offsets;

  /// Those that the person has and that vary. Each is a column of both matrices.
  std::vector<Signal> signals;
  /// A row for each slot; NaN in a gap.
  Matrix<float> units;
  Matrix<float> scaled;
  /// Whether all values up to this slot are known by its end: none of them is interpolated from,
  /// or is a share of, a reading that is complete only later.
  std::vector<bool> settled;
  /// The stretches of slots in which no signal has a gap.
  std::vector<Stretch> runs;

  std::size_t slots() const { return units.rows(); }
  std::size_t slots_in_days(std::int64_t days) const { return days * 1440 / step_minutes; }
  /// What the clock shows at the start of a slot, in seconds since 1970.
  std::int64_t local_time(std::size_t slot) const;
  std::int64_t second_of_day(std::size_t slot) const;
};

struct Cohort {
  std::int64_t step_minutes = 1;
  /// By name.
  std::vector<Person> people;
  Texts notes;
};

/// Nothing can be learnt from a signal with one value, but a stored model can go on from it.
enum class ConstantSignals { drop, keep };

/// Throws InputError if nobody has a signal left.
Cohort put_on_grid(RawCohort raw, const Options& data, int threads,
                   ConstantSignals constants = ConstantSignals::drop);

}  // namespace gridwalk::activeness
