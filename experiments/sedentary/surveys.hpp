#pragma once

#include <filesystem>
#include <vector>

#include "engine/study/setting.hpp"
#include "experiments/toolkit/input/data_options.hpp"
#include "kernels/core/matrix.hpp"

namespace gridwalk::sedentary {

/// Tells the rows from before the study (`pre`) from later ones.
inline constexpr Role wave_role{"wave", "type wave phase timepoint"};

/// What people answered before the study.
struct Surveys {
  /// Those who answered at least half of the items, in the order of their `plain_name`.
  Texts people;
  /// A row for each of them. Each item runs from 0 for its lowest answer given to 1 for its
  /// highest, and a missing answer is the item's mean.
  Matrix<double> answers;
  Texts notes;
};

/// Each file has a row for each person and wave. An item is a column whose answers lie on one of
/// the `worded_scales`, or are whole numbers from 0 to 10; other columns are counted and left out.
Surveys read_surveys(const std::vector<std::filesystem::path>& files, const DataOptions& options);

}  // namespace gridwalk::sedentary
