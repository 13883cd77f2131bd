#include "experiments/table/roles.hpp"

namespace gridwalk::table {
namespace {

constexpr Role target_role{"target", "target label class outcome"};

std::size_t target_column(const TextTable& table, const Options& data) {
  if (data.has("target")) {
    return table.column(data.text("target"), "data.target");
  }
  if (const auto found = table.find(target_role)) {
    return *found;
  }
  table.lack("set data.target to the column to predict");
}

std::string first_filled_cell(const TextTable& table, std::size_t column) {
  for (RowCursor row = table.rows(); row.next();) {
    if (!is_missing_quantity(row.text(column))) {
      return std::string(row.text(column));
    }
  }
  return "";
}

bool holds_dates(const TextTable& table, std::size_t column) {
  const std::string cell = first_filled_cell(table, column);
  const auto written = parse_time(cell);
  return written ? written->date.has_value() : parse_epoch(cell) >= least_sure_epoch * 1'000;
}

/// A column that is only named like a time, such as minutes of exercise, stays an input.
std::optional<std::size_t> usual_time_column(const TextTable& table, std::size_t target) {
  const auto time = table.find(time_role);
  const auto date = table.find(date_role);
  const bool has_date = date && date != target && holds_dates(table, *date);
  const bool has_time =
      time && time != target &&
      (holds_dates(table, *time) || (has_date && parse_time(first_filled_cell(table, *time))));
  if (has_time) {
    return time;
  }
  return has_date ? date : std::nullopt;
}

void plan_time(const TextTable& table, const Options& data, PlannedTable& planned) {
  const auto time = data.has("time") ? table.column(data.text("time"), "data.time")
                                     : usual_time_column(table, planned.plan.columns[0].column);
  if (!time) {
    return;
  }
  planned.roles.time = table.names()[*time];
  const std::string cell = first_filled_cell(table, *time);
  const bool dated = holds_dates(table, *time);
  if (!dated &&
      (parse_number(cell, DecimalMark::point) || parse_number(cell, DecimalMark::comma))) {
    planned.roles.counted_time = true;
    planned.plan.columns.push_back({planned.roles.time, *time, ColumnPlan::As::numbers});
  } else {
    planned.plan.times.emplace(table, *time, dated ? std::nullopt : table.find(date_role));
  }
}

}  // namespace

PlannedTable plan_table(const TextTable& table, const Options& data) {
  const std::size_t target = target_column(table, data);
  const bool regression = data.text("task") == "regression";
  PlannedTable planned{.roles = {.target = table.names()[target]}};
  planned.plan.columns.push_back({planned.roles.target, target,
                                  regression ? ColumnPlan::As::numbers : ColumnPlan::As::classes});

  auto participant = data.has("participant")
                         ? table.column(data.text("participant"), "data.participant")
                         : table.find(participant_role);
  if (participant == target) {
    participant.reset();
  }
  planned.plan.participants.emplace(table, participant);
  planned.roles.participant = participant ? table.names()[*participant] : "";

  plan_time(table, data, planned);
  add_input_columns(planned.plan, table, data);
  return planned;
}

}  // namespace gridwalk::table
