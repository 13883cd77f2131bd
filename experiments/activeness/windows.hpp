#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/study/parameter.hpp"
#include "experiments/activeness/grid.hpp"

namespace gridwalk::activeness {

/// The paper's four lengths, with its defaults.
struct Lengths {
  std::int64_t input_minutes = 15;
  std::int64_t output_minutes = 15;
  std::int64_t train_days = 30;
  std::int64_t predict_days = 7;

  auto operator<=>(const Lengths&) const = default;
};

Parameters length_parameters();

/// Where testing starts, and what every test window must have before it.
struct Boundary {
  /// Days from the start of a person's record.
  std::int64_t day = 0;
  /// Minutes with no gap. No input is longer, so all input lengths are tested on the same windows.
  std::int64_t history_minutes = 0;
};

/// For each window, the slot of its first target.
using Origins = std::vector<std::uint32_t>;

/// One person's windows, in order of time. The last input of each is settled.
struct Parts {
  /// One at every slot of the training days. The last tenth validates, and `between` has the few
  /// whose targets reach into that tenth's.
  Origins training;
  Origins between;
  Origins validation;
  /// End to end, so that no slot is forecast twice.
  Origins test;

  bool complete() const { return !training.empty() && !validation.empty() && !test.empty(); }
};

/// Moves a border back until nothing before it depends on a reading after it.
std::size_t settled_border(const Person& person, std::size_t border);

/// Why no record on this grid could serve the lengths, or empty.
std::string obstacle_to(const Lengths& lengths, Boundary boundary, std::int64_t step_minutes);

bool is_long_enough(const Person& person, const Lengths& lengths, Boundary boundary);

/// Empty if there is an obstacle, or the record is too short, or most of its training days or of
/// its test days have no window.
Parts parts_of(const Person& person, const Lengths& lengths, Boundary boundary);

/// For a model to keep: the latest windows of the record, as many as its training days have slots.
/// None is left to test on.
Parts latest_parts(const Person& person, const Lengths& lengths);

}  // namespace gridwalk::activeness
