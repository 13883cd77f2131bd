#pragma once

#include <string>
#include <vector>

#include "engine/study/parameter.hpp"
#include "experiments/toolkit/input/frame.hpp"

/// Folds that know nothing of a column of people put each of them on both sides. These find the
/// columns that may be such, in a file with no participant column, unless a key of [data] lists
/// them.

namespace gridwalk::table {

/// By a name such as record_id.
void refuse_unnamed_ids(const TextTable& table, const Options& data, std::size_t target);

struct PossiblePeople {
  /// The message that refuses the column.
  std::string refusal;
  /// It shows only by its runs of rows, which in a series are stretches of time, such as months.
  bool may_be_periods = false;
};

/// By a name such as `volunteer`, or by words that each fill about one run of rows.
std::vector<PossiblePeople> find_possible_people(const TextTable& table, const Options& data,
                                                 std::size_t target);

}  // namespace gridwalk::table
