#include "experiments/sedentary/activity_table.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <compare>

#include <fmt/ranges.h>

#include "experiments/sedentary/logs.hpp"
#include "experiments/toolkit/input/frame.hpp"
#include "experiments/toolkit/input/id_columns.hpp"
#include "kernels/core/parallel.hpp"

namespace gridwalk::sedentary {
namespace {

using RowNumbers = std::vector<std::uint32_t>;

double activity_as_number(const RowCursor& row, std::size_t column) {
  const auto code = read_activity(row, column);
  return code != no_code ? code : std::numeric_limits<double>::quiet_NaN();
}

/// Some order in which equal cells are neighbours, missing ones too.
std::uint64_t cell_key(const FrameColumn& column, std::uint32_t row) {
  return column.is_categorical() ? column.codes[row]
                                 : std::bit_cast<std::uint64_t>(column.numbers[row]);
}

/// Puts the rows in order of time, with exact copies once.
void sort_distinct(RowNumbers& rows, const Frame& frame) {
  const auto compare = [&](std::uint32_t left, std::uint32_t right) {
    auto order = frame.utc_milliseconds[left] <=> frame.utc_milliseconds[right];
    for (std::size_t index = 0; std::is_eq(order) && index < frame.columns.size(); ++index) {
      order = cell_key(frame.columns[index], left) <=> cell_key(frame.columns[index], right);
    }
    return order;
  };
  const auto before = [&](auto left, auto right) { return std::is_lt(compare(left, right)); };
  const auto same = [&](auto left, auto right) { return std::is_eq(compare(left, right)); };
  if (!std::ranges::is_sorted(rows, before)) {
    std::ranges::stable_sort(rows, before);
  }
  rows.erase(std::ranges::unique(rows, same).begin(), rows.end());
}

OwnContext context_of(const FrameColumn& column, const RowNumbers& rows, const Frame& frame) {
  if (column.is_categorical()) {
    CategoryCounter counter;
    for (const std::uint32_t row : rows) {
      counter.add(minute_of(frame.local_seconds[row]), column.levels.names()[column.codes[row]]);
    }
    return {column.name, counter.finish()};
  }
  std::vector<Measure> measures;
  for (const std::uint32_t row : rows) {
    if (!std::isnan(column.numbers[row])) {
      measures.push_back({minute_of(frame.local_seconds[row]), column.numbers[row]});
    }
  }
  std::ranges::stable_sort(measures, {}, &Measure::minute);  // the clock may have been put back
  return {column.name, std::move(measures)};
}

Person person_of(const std::string& name, RowNumbers rows, const Frame& frame) {
  sort_distinct(rows, frame);
  CategoryCounter activity(activity_names);
  for (const std::uint32_t row : rows) {
    if (const double code = frame.columns[0].numbers[row]; !std::isnan(code)) {
      activity.add(minute_of(frame.local_seconds[row]), static_cast<std::uint32_t>(code));
    }
  }
  Person person{.name = name, .activity = activity.finish()};
  for (const FrameColumn& column : std::span(frame.columns).subspan(1)) {
    person.own_contexts.push_back(context_of(column, rows, frame));
  }
  return person;
}

}  // namespace

Cohort read_activity_table(const DataOptions& options, const Options& data, Sources& sources,
                           int threads) {
  Frame frame = read_frame(options, sources, threads, [&](const TextTable& table) {
    FramePlan plan;
    plan.columns.push_back(
        {"activity", table.column(activity_role), ColumnPlan::As::numbers, activity_as_number});
    plan.participants.emplace(table);
    plan.times.emplace(table);
    add_input_columns(plan, table, data);
    return plan;
  });
  std::erase_if(frame.columns, [](const FrameColumn& column) { return column.is_blank(); });

  const Texts& names = frame.participant.levels.names();
  std::vector<RowNumbers> rows_of_person(names.size());
  std::size_t untimed = 0;
  for (std::uint32_t row = 0; row < frame.rows; ++row) {
    if (frame.local_seconds[row] == Frame::no_time) {
      ++untimed;
    } else {
      rows_of_person[frame.participant.codes[row]].push_back(row);
    }
  }
  Cohort cohort{.people = std::vector<Person>(names.size()), .notes = frame.notes};
  parallel_for(names.size(), threads, [&](std::size_t index) {
    cohort.people[index] = person_of(names[index], std::move(rows_of_person[index]), frame);
  });
  if (untimed > 0) {
    cohort.notes.push_back(fmt::format("Left out {} rows with no time.", untimed));
  }
  for (const FrameColumn& column : std::span(frame.columns).subspan(1)) {
    cohort.notes.push_back(fmt::format("Column {} is a context: its {} in each bucket.",
                                       quote(column.name),
                                       column.is_categorical() ? "commonest category" : "mean"));
  }
  note_ids(std::span(frame.columns).subspan(1), frame.rows, cohort.notes);
  return cohort;
}

}  // namespace gridwalk::sedentary
