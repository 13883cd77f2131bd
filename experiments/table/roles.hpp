#pragma once

#include <string>

#include "experiments/table/unnamed_people.hpp"
#include "experiments/toolkit/input/frame.hpp"

namespace gridwalk::table {

/// The names of the columns that have a role; empty where none has.
struct Roles {
  std::string target;
  std::string participant;
  std::string time;
  /// The times are plain numbers, such as of visits, and stand as the frame's second column.
  bool counted_time = false;
  /// The participant is a column found by the name `id`, and differs in every row of the file.
  bool may_count_rows = false;
  /// Such a column of the only file. It names no people, so it is not read at all.
  std::string row_names;
  /// The columns that are no input and have no role.
  Texts left_out;
  /// Of the only file, if no column is known to name its people.
  std::vector<PossiblePeople> possible_people;
};

struct PlannedTable {
  /// The target is its first column.
  FramePlan plan;
  Roles roles;
};

/// Whether that key of [data] names the column, in any letter case and spacing.
bool lists_column(const Options& data, const std::string& key, std::string_view column);

/// Finds the roles by the keys of [data], or else by their usual names.
PlannedTable plan_table(const TextTable& table, const Options& data);

/// For a stored model: its inputs, then the times if they are plain numbers. The participant and
/// the time only label the rows, so the table need not have them.
FramePlan plan_new_table(const TextTable& table, const Options& data,
                         const std::vector<ColumnPlan>& inputs);

}  // namespace gridwalk::table
