#include "experiments/table/read.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <utility>

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>

#include "experiments/table/roles.hpp"

namespace gridwalk::table {
namespace {

constexpr std::size_t most_classes = 1'000;
/// Times that are plain numbers keep three decimals.
constexpr double steps_per_count = 1'000;

/// Leaves only the values of those rows, which ascend.
template <class T>
void keep(std::vector<T>& values, const Rows& rows) {
  if (values.size() > rows.size()) {
    std::ranges::transform(rows, values.begin(), [&](std::uint32_t row) { return values[row]; });
    values.resize(rows.size());
  }
}

bool is_missing_at(const FrameColumn& column, std::size_t row) {
  if (column.is_categorical()) {
    return column.levels.names()[column.codes[row]].empty();
  }
  return column.is_blank() || std::isnan(column.numbers[row]);
}

/// A column that was only found by its name, and differs in every row, names no people.
bool only_numbers_rows(std::size_t names, const Frame& frame, const Roles& roles,
                       const Options& data) {
  return !data.has("participant") && !roles.participant.empty() && names == frame.rows;
}

/// With no people to keep apart, folds follow time; a few gaps in it must not get rows shuffled.
bool is_one_series(const Frame& frame, const Roles& roles, const Options& data) {
  const std::size_t names = frame.participant.levels.size();
  const std::size_t untimed = std::ranges::count(frame.utc_milliseconds, Frame::no_time);
  return 2 * untimed < frame.utc_milliseconds.size() &&
         (names == 1 || only_numbers_rows(names, frame, roles, data));
}

bool follows_time(const Observations& observations) {
  const std::vector<std::int64_t>& times = observations.time;
  return !times.empty() &&
         (std::ranges::is_sorted(times) || std::ranges::is_sorted(times, std::greater()));
}

/// "p1" and "P1" as two people would put one on both sides of a fold.
void require_one_spelling(const Texts& names, const std::string& column, const Options& data) {
  if (lists_column(data, "categorical", column)) {
    return;
  }
  std::map<std::string, std::string_view> first_spelling;
  for (const std::string& name : names) {
    const auto [first, is_new] = first_spelling.emplace(absl::AsciiStrToLower(name), name);
    if (!is_new) {
      throw InputError(fmt::format(
          "{}: column {} holds both {} and {}; spell them alike or, if they do "
          "differ, list the column in data.categorical",
          fmt::join(data.texts("path"), ", "), quote(column), quote(first->second), quote(name)));
    }
  }
}

/// Drops the rows that lack a target, or a time that is needed.
void drop_unusable_rows(Frame& frame, const Roles& roles, bool needs_time) {
  Rows rows;
  for (std::uint32_t row = 0; row < frame.rows; ++row) {
    const bool untimed =
        needs_time && (roles.counted_time ? is_missing_at(frame.columns[1], row)
                                          : frame.utc_milliseconds[row] == Frame::no_time);
    if (!untimed && !is_missing_at(frame.columns[0], row)) {
      rows.push_back(row);
    }
  }
  if (rows.size() < frame.rows) {
    frame.notes.push_back(fmt::format("Left out {} rows with no target{}.",
                                      frame.rows - rows.size(), needs_time ? " or no time" : ""));
  }
  frame.rows = rows.size();
  keep(frame.participant.codes, rows);
  keep(frame.utc_milliseconds, rows);
  for (FrameColumn& column : frame.columns) {
    keep(column.codes, rows);
    keep(column.numbers, rows);
  }
}

/// The levels that some row still has, in order.
Texts levels_in_use(const FrameColumn& column) {
  Texts levels(column.levels.size());
  for (const std::uint32_t code : column.codes) {
    if (levels[code].empty()) {
      levels[code] = column.levels.names()[code];
    }
  }
  std::erase(levels, "");
  return levels;
}

/// For each row, the position of its level in `levels`.
template <class Code>
std::vector<Code> recoded(const FrameColumn& column, const Texts& levels) {
  Dictionary order;
  for (const std::string& level : levels) {
    order.code(level);
  }
  const std::vector<std::uint32_t> positions = order.merge(column.levels);
  std::vector<Code> codes(column.codes.size());
  std::ranges::transform(column.codes, codes.begin(), [&](auto code) { return positions[code]; });
  return codes;
}

void put_positive_second(Texts& classes, const std::string& positive) {
  auto found = std::ranges::find(classes, positive);
  if (found == classes.end()) {
    found = std::ranges::find(classes, plain_name(positive), plain_name);
  }
  if (classes.size() != 2 || found == classes.end()) {
    throw InputError(classes.size() != 2
                         ? fmt::format("data.positive needs two classes, not {}", classes.size())
                         : unknown_name("class in data.positive", positive, classes));
  }
  std::iter_swap(found, classes.begin() + 1);
}

Texts classes_of(const FrameColumn& target, const Options& data, const std::string& place) {
  Texts classes = levels_in_use(target);
  const auto value = [](const std::string& name) { return parse_number(name, DecimalMark::point); };
  if (std::ranges::all_of(classes, [&](const auto& name) { return value(name).has_value(); })) {
    std::ranges::stable_sort(classes, {}, value);
    const bool whole = std::ranges::all_of(
        classes, [&](const auto& name) { return *value(name) == std::trunc(*value(name)); });
    const bool thin = classes.size() * 5 > target.codes.size();
    if (classes.size() > 10 && (!whole || thin)) {
      throw InputError(
          fmt::format("{} holds {} different numbers; to predict a number, set "
                      "data.task = \"regression\"",
                      place, classes.size()));
    }
  }
  if (classes.size() < 2 || classes.size() > most_classes) {
    throw InputError(fmt::format("{} must hold from 2 to {} classes, not {}", place, most_classes,
                                 classes.size()));
  }
  if (data.has("positive")) {
    put_positive_second(classes, data.text("positive"));
  }
  return classes;
}

void take_target(FrameColumn& target, const Options& data, const std::string& place,
                 Dataset& dataset) {
  if (!target.is_categorical()) {
    if (data.has("positive")) {
      throw InputError("data.positive names a class, but data.task is \"regression\"");
    }
    dataset.observations.values = std::move(target.numbers);
    dataset.notes.push_back(fmt::format("The target {} is a number.", quote(target.name)));
    return;
  }
  dataset.classes = classes_of(target, data, place);
  require_one_spelling(dataset.classes, target.name, data);
  dataset.observations.labels = recoded<std::int32_t>(target, dataset.classes);
  std::vector<std::size_t> counts(dataset.classes.size());
  for (const std::int32_t label : dataset.observations.labels) {
    ++counts[label];
  }
  Texts counted;
  for (std::size_t label = 0; label < std::min<std::size_t>(counts.size(), 20); ++label) {
    counted.push_back(fmt::format("{} ({})", quote(dataset.classes[label]), counts[label]));
  }
  dataset.notes.push_back(fmt::format("The target {} has {} classes: {}{}.", quote(target.name),
                                      counts.size(), fmt::join(counted, ", "),
                                      counts.size() > counted.size() ? ", ..." : ""));
}

void take_participants(const Frame& frame, const Roles& roles, const Options& data,
                       Dataset& dataset) {
  Texts names = levels_in_use(frame.participant);
  if (!roles.row_names.empty() || only_numbers_rows(names.size(), frame, roles, data)) {
    dataset.notes.push_back(fmt::format("Column {} names each row once, so it is left out.",
                                        quote(roles.row_names + roles.participant)));
    return;
  }
  if (roles.participant.empty() && names.size() == 1) {
    return;
  }
  if (!roles.participant.empty()) {
    require_one_spelling(names, roles.participant, data);
  }
  dataset.notes.push_back(
      fmt::format("There are {} participants, by {}.", names.size(),
                  roles.participant.empty() ? "file name" : "column " + quote(roles.participant)));
  dataset.observations.participant = recoded<std::uint32_t>(frame.participant, names);
  dataset.observations.participants = std::move(names);
}

/// In the steps of `Observations::time`.
std::int64_t horizon_of(std::string_view text, bool counted_time) {
  static const std::map<char, std::int64_t> units{{'s', 1},
                                                  {'m', seconds_per_minute},
                                                  {'h', seconds_per_hour},
                                                  {'d', seconds_per_day},
                                                  {'w', 7 * seconds_per_day}};
  const auto unit = text.empty() || counted_time ? units.end() : units.find(text.back());
  const bool has_unit = unit != units.end();
  const auto count =
      parse_number(text.substr(0, text.size() - (has_unit ? 1 : 0)), DecimalMark::point);
  if (!count || *count < 0 || *count > 1e10) {
    throw InputError(fmt::format(
        "data.horizon must be {}, not {}",
        counted_time ? "a number, as the times are" : "seconds, or like \"90m\", \"3h\" or \"7d\"",
        quote(text)));
  }
  const double plain_unit = counted_time ? steps_per_count : 1;
  return std::llround(*count * (has_unit ? unit->second : plain_unit));
}

void take_times(const Frame& frame, const Roles& roles, const Zone& zone, Dataset& dataset) {
  Observations& observations = dataset.observations;
  if (roles.counted_time) {
    for (const double count : frame.columns[1].numbers) {
      observations.time.push_back(std::llround(count * steps_per_count));
    }
    observations.format_time = [](std::int64_t time) {
      return fmt::format("{}", time / steps_per_count);
    };
  } else if (!std::ranges::contains(frame.utc_milliseconds, Frame::no_time)) {
    for (const std::int64_t milliseconds : frame.utc_milliseconds) {
      observations.time.push_back(floor_divide(milliseconds, 1'000));
    }
    observations.format_time = [zone](std::int64_t utc) {
      return format_time(Zone(zone).local(utc));
    };
  }
  dataset.notes.push_back(fmt::format(
      observations.time.empty()
          ? fmt::runtime("Column {} holds times, but not for all rows, so it is left out.")
          : fmt::runtime("Column {} gives the time."),
      quote(roles.time)));
}

void take_inputs(std::span<FrameColumn> columns, const Roles& roles, Dataset& dataset) {
  Texts numbers;
  Texts categories;
  Texts blank;
  for (FrameColumn& column : columns) {
    if (column.is_blank()) {
      blank.push_back(quote(column.name));
      continue;
    }
    (column.is_categorical() ? categories : numbers).push_back(quote(column.name));
    dataset.inputs.push_back(variable_of(std::exchange(column, {})));
  }
  const auto list = [&](std::string_view heading, std::span<const std::string> names) {
    const auto shown = names.first(std::min<std::size_t>(names.size(), 30));
    if (!names.empty()) {
      dataset.notes.push_back(fmt::format("{} ({}): {}{}.", heading, names.size(),
                                          fmt::join(shown, ", "),
                                          shown.size() < names.size() ? ", ..." : ""));
    }
  };
  list("Inputs read as numbers", numbers);
  list("Inputs read as categories", categories);
  list("Columns left out as empty", blank);
  list("Columns left out by data.ignore or data.inputs, or as row numbers", roles.left_out);
}

}  // namespace

Parameters dataset_options() {
  return format_options(input_column_options({{.name = "target"},
                                              {.name = "task",
                                               .fallback = std::string("classification"),
                                               .choices = {"classification", "regression"}},
                                              {.name = "positive"},
                                              {.name = "participant"},
                                              {.name = "participant_pattern"},
                                              {.name = "time"},
                                              {.name = "horizon"}}));
}

DataOptions table_format(const Options& data) {
  DataOptions options = read_data_options(data);
  if (!options.zone) {
    options.zone.emplace("UTC");  // times only order the rows here
  }
  return options;
}

Variable variable_of(FrameColumn column) {
  return {.name = std::move(column.name),
          .levels = column.levels.names(),
          .codes = {column.codes.begin(), column.codes.end()},
          .numbers = std::move(column.numbers)};
}

Dataset read_dataset(const Options& data, Sources& sources, int threads, bool splits_in_time) {
  const DataOptions options = table_format(data);
  std::mutex mutex;
  std::map<std::filesystem::path, Roles> roles_of_file;
  Frame frame = read_frame(options, sources, threads, [&](const TextTable& table) {
    PlannedTable planned = plan_table(table, data);
    const std::scoped_lock lock(mutex);
    roles_of_file.emplace(table.path(), planned.roles);
    return std::move(planned.plan);
  });
  const auto& [path, roles] = *roles_of_file.begin();
  for (const auto& [other_path, other] : roles_of_file) {
    if (plain_name(other.target) != plain_name(roles.target) ||
        other.counted_time != roles.counted_time) {
      throw InputError(fmt::format("{}: its target or time column is unlike that of {}",
                                   other_path.string(), path.string()));
    }
  }
  const auto may_count_rows = [](const auto& file) { return file.second.may_count_rows; };
  if (roles_of_file.size() > 1 && std::ranges::all_of(roles_of_file, may_count_rows)) {
    throw InputError(fmt::format(
        "{}: column {} differs in every row of each file, so it may name people or only count "
        "rows; set data.participant to it if it names people, or list it in data.ignore if the "
        "files do",
        path.string(), quote(roles.participant)));
  }
  drop_unusable_rows(frame, roles,
                     data.has("time") || (splits_in_time && !roles.time.empty()) ||
                         is_one_series(frame, roles, data));
  const std::string target_place = fmt::format("{}: column {}", path.string(), quote(roles.target));
  if (frame.rows == 0) {
    throw InputError(target_place + " has no value in any usable row");
  }

  Dataset dataset{.notes = frame.notes};
  take_target(frame.columns[0], data, target_place, dataset);
  take_participants(frame, roles, data, dataset);
  if (!roles.time.empty()) {
    take_times(frame, roles, *options.zone, dataset);
  }
  if (data.has("horizon")) {
    if (dataset.observations.time.empty()) {
      throw InputError("data.horizon needs the time of each row; name its column with data.time");
    }
    dataset.observations.horizon_seconds = horizon_of(data.text("horizon"), roles.counted_time);
  }
  take_inputs(std::span(frame.columns).subspan(roles.counted_time ? 2 : 1), roles, dataset);
  if (dataset.inputs.empty()) {
    throw InputError(fmt::format("{}: no column is left as an input", path.string()));
  }
  for (const PossiblePeople& column : roles.possible_people) {
    if (!column.may_be_periods || !(splits_in_time || follows_time(dataset.observations))) {
      throw InputError(column.refusal);
    }
  }
  return dataset;
}

}  // namespace gridwalk::table
