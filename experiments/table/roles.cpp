#include "experiments/table/roles.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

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

std::size_t named_column(const TextTable& table, const Options& data, const std::string& key,
                         std::size_t target) {
  const std::size_t column = table.column(data.text(key), "data." + key);
  if (column == target) {
    throw InputError(fmt::format("{}: column {} is the target, so it cannot be data.{} too",
                                 table.path().string(), quote(table.names()[column]), key));
  }
  return column;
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

/// A table's one column of dates, under a name such as visit_date.
std::optional<std::size_t> only_date_column(const TextTable& table) {
  std::vector<std::size_t> dated;
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    const std::string name = plain_name(table.names()[column]);
    if (name.contains("date") && !name.contains("birth") && holds_dates(table, column)) {
      dated.push_back(column);
    }
  }
  return dated.size() == 1 ? std::optional(dated.front()) : std::nullopt;
}

/// A column that is only named like a time, such as minutes of exercise, stays an input.
std::optional<std::size_t> usual_time_column(const TextTable& table,
                                             std::optional<std::size_t> target) {
  const auto time = table.find(time_role);
  const auto date = table.find(date_role).or_else([&] { return only_date_column(table); });
  const bool has_date = date && date != target && holds_dates(table, *date);
  const bool has_time =
      time && time != target &&
      (holds_dates(table, *time) ||
       (has_date && table.find(date_role) && parse_time(first_filled_cell(table, *time))));
  if (has_time) {
    return time;
  }
  return has_date ? date : std::nullopt;
}

void plan_time(const TextTable& table, std::optional<std::size_t> time, PlannedTable& planned) {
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

/// Whether all its numbers count the days from 1900 to some day from 1970 to 2099.
bool holds_serial_dates(const TextTable& table, std::size_t column) {
  bool any = false;
  for (RowCursor row = table.rows(); row.next();) {
    const double days = row.try_number(column).value_or(0);
    if (days < 25'569 || days > 73'050) {
      return false;
    }
    any = any || !std::isnan(days);
  }
  return any;
}

/// As an input they would tell a model when a row was, and the rows would be shuffled.
void refuse_serial_dates(const TextTable& table, const FramePlan& plan) {
  const auto date = table.find(date_role);
  const auto time = table.find(time_role);
  for (const ColumnPlan& input : plan.columns) {
    if (input.as == ColumnPlan::As::content && (input.column == date || input.column == time) &&
        holds_serial_dates(table, input.column)) {
      throw InputError(
          fmt::format("{}: column {} seems to hold a spreadsheet's serial dates; format it as "
                      "dates and save it again, or list it in data.ignore or data.inputs",
                      table.path().string(), quote(input.name)));
    }
  }
}

/// Row numbers mostly do, and then no set of them is needed.
bool ascends(const TextTable& table, std::size_t column) {
  std::string last;
  for (RowCursor row = table.rows(); row.next();) {
    const std::string_view cell = row.text(column);
    if (std::pair(cell.size(), cell) <= std::pair(last.size(), std::string_view(last))) {
      return false;
    }
    last = cell;
  }
  return true;
}

bool has_two_rows(const TextTable& table) {
  RowCursor row = table.rows();
  return row.next() && row.next();
}

bool differs_in_every_row(const TextTable& table, std::size_t column) {
  if (ascends(table, column)) {
    return has_two_rows(table);
  }
  Dictionary names;
  std::size_t rows = 0;
  for (RowCursor row = table.rows(); row.next(); ++rows) {
    if (names.code(row.text(column)) != rows) {
      return false;
    }
  }
  return true;
}

bool is_only_file(const TextTable& table) {
  return table.options().paths == std::vector{table.path()};
}

Texts columns_left_out(const TextTable& table, const PlannedTable& planned) {
  const FramePlan& plan = planned.plan;
  std::vector<bool> used(table.names().size());
  for (const ColumnPlan& column : plan.columns) {
    used[column.column] = true;
  }
  Texts names;
  for (std::size_t column = 0; column < used.size(); ++column) {
    const bool is_time =
        plan.times && (column == plan.times->time_column() || column == plan.times->date_column());
    if (!used[column] && !is_time && column != plan.participants->column() &&
        table.names()[column] != planned.roles.row_names) {
      names.push_back(quote(table.names()[column]));
    }
  }
  return names;
}

}  // namespace

bool lists_column(const Options& data, const std::string& key, std::string_view column) {
  return data.has(key) && std::ranges::contains(data.texts(key), plain_name(column), plain_name);
}

PlannedTable plan_table(const TextTable& table, const Options& data) {
  const std::size_t target = target_column(table, data);
  const bool regression = data.text("task") == "regression";
  PlannedTable planned{.roles = {.target = table.names()[target]}};
  planned.plan.columns.push_back({planned.roles.target, target,
                                  regression ? ColumnPlan::As::numbers : ColumnPlan::As::classes});

  auto participant = data.has("participant") ? named_column(table, data, "participant", target)
                                             : table.find(participant_role);
  if (!data.has("participant") && participant && plain_name(table.names()[*participant]) == "id") {
    planned.roles.may_count_rows = differs_in_every_row(table, *participant);
  }
  const bool is_ignored = planned.roles.may_count_rows && lists_column(data, "ignore", "id");
  if (participant == target || is_ignored) {
    planned.roles.may_count_rows = false;
    participant.reset();
  }
  if (!data.has("participant") && (!participant || planned.roles.may_count_rows)) {
    refuse_unnamed_ids(table, data, target);
    if (is_only_file(table)) {
      planned.roles.possible_people = find_possible_people(table, data, target);
    }
  }
  planned.plan.participants.emplace(table, participant);
  planned.roles.participant = participant ? table.names()[*participant] : "";

  plan_time(table,
            data.has("time") ? named_column(table, data, "time", target)
                             : usual_time_column(table, target),
            planned);
  add_input_columns(planned.plan, table, data);
  if (planned.roles.may_count_rows && is_only_file(table)) {
    planned.roles.row_names = std::exchange(planned.roles.participant, "");
    planned.plan.participants.emplace(table, std::nullopt);
  }
  planned.roles.left_out = columns_left_out(table, planned);
  if (!data.has("inputs")) {
    refuse_serial_dates(table, planned.plan);
  }
  return planned;
}

FramePlan plan_new_table(const TextTable& table, const Options& data,
                         const std::vector<ColumnPlan>& inputs) {
  PlannedTable planned{.plan = {.columns = locate_columns(inputs, table)}};
  const auto participant =
      data.has("participant") ? table.find(data.text("participant")) : table.find(participant_role);
  if (participant) {
    planned.plan.participants.emplace(table, participant);
  }
  plan_time(table, data.has("time") ? table.find(data.text("time")) : usual_time_column(table, {}),
            planned);
  return std::move(planned.plan);
}

}  // namespace gridwalk::table
