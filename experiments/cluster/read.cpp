#include "experiments/cluster/read.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "experiments/toolkit/input/frame.hpp"
#include "experiments/toolkit/input/id_columns.hpp"
#include "kernels/cluster/blocks.hpp"

namespace gridwalk::cluster {
namespace {

std::optional<std::size_t> participant_column(const TextTable& table, const Options& options) {
  if (options.has("participant")) {
    return table.column(options.text("participant"), "data.participant");
  }
  const auto column = table.find(participant_role);
  const auto names_it = [&](const std::string& name) { return table.find(name) == column; };
  const bool is_input =
      options.has("inputs") && std::ranges::any_of(options.texts("inputs"), names_it);
  return is_input ? std::nullopt : column;
}

/// A spreadsheet's row of totals would be taken for a far outlier, and get a cluster of its own.
void refuse_totals(const TextTable& table) {
  const std::vector<RowCursor> parts = table.parts();
  if (parts.empty()) {
    return;
  }
  const auto is_total = [](const RowCursor& row) {
    const std::string name = plain_name(row.text(0));
    return name == "total" || name == "totals" || name == "grandtotal" || name == "sum";
  };
  std::size_t rows = 0;
  bool ends_in_total = false;
  for (RowCursor row = parts.back(); row.next(); ++rows) {
    ends_in_total = is_total(row);
  }
  for (RowCursor row = parts.back(); ends_in_total && row.next();) {
    if (--rows == 0) {
      row.fail(0, "this last row holds totals, which are not to be clustered; remove it");
    }
  }
}

FramePlan plan_for(const TextTable& table, const Options& options) {
  refuse_totals(table);
  FramePlan plan{.skips_words = true};
  if (const auto column = participant_column(table, options)) {
    plan.participants.emplace(table, column);
  }
  add_input_columns(plan, table, options);
  return plan;
}

bool is_usable(double value, bool allows_gaps) {
  return std::abs(value) <= largest_clustered_value || (allows_gaps && std::isnan(value));
}

/// Reads the column again, since the frame no longer knows which line a value came from.
[[noreturn]] void refuse_column(const std::string& name, const Options& options, bool allows_gaps) {
  const auto check = [allows_gaps](const RowCursor& row, std::size_t column) {
    const double value = row.number(column);
    if (!is_usable(value, allows_gaps)) {
      row.fail(column, std::isnan(value)
                           ? "the value is missing; fill it in, list the column in data.ignore, or "
                             "set data.missing_values = \"drop\" to leave such rows out"
                           : "a value beyond 1e100 is too large to square and add up");
    }
    return value;
  };
  Sources unused;
  read_frame(read_data_options(options), unused, 1, [&](const TextTable& table) {
    if (const auto column = table.find(name)) {
      return FramePlan{.columns = {{name, *column, ColumnPlan::As::numbers, check}}};
    }
    throw InputError(fmt::format("{}: there is no column {}, as there is in other files",
                                 table.path().string(), quote(name)));
  });
  throw InputError(fmt::format("column {} has a value that cannot be clustered", quote(name)));
}

std::string some_of(const Texts& names) {
  constexpr std::size_t most = 12;
  return fmt::format("{}{}", fmt::join(std::span(names).first(std::min(most, names.size())), ", "),
                     names.size() > most ? fmt::format(" and {} more", names.size() - most) : "");
}

void keep_numeric_columns(Frame& frame, const Options& options, Texts& notes) {
  Texts left_out;
  std::erase_if(frame.columns, [&](const FrameColumn& column) {
    if (column.numbers.empty()) {
      left_out.push_back(quote(column.name));
    }
    return column.numbers.empty();
  });
  const std::string& path = options.texts("path").front();
  if (options.has("inputs") && !left_out.empty()) {
    throw InputError(fmt::format("{}: data.inputs lists columns that hold no numbers: {}", path,
                                 some_of(left_out)));
  }
  if (frame.columns.empty()) {
    throw InputError(fmt::format("{}: there is no column of numbers to cluster", path));
  }
  if (!left_out.empty()) {
    notes.push_back(
        fmt::format("Columns left out, as they hold no numbers: {}.", some_of(left_out)));
  }
}

/// The rows that have every value.
Integers whole_rows(const Frame& frame, const Options& options) {
  const bool drops = options.text("missing_values") == "drop";
  std::vector<bool> has_gap(frame.rows);
  for (const FrameColumn& column : frame.columns) {
    for (std::size_t row = 0; row < frame.rows; ++row) {
      if (!is_usable(column.numbers[row], false)) {
        if (!is_usable(column.numbers[row], drops)) {
          refuse_column(column.name, options, drops);
        }
        has_gap[row] = true;
      }
    }
  }
  Integers places;
  places.reserve(frame.rows);
  for (std::size_t row = 0; row < frame.rows; ++row) {
    if (!has_gap[row]) {
      places.push_back(row);
    }
  }
  if (places.empty()) {
    throw InputError(fmt::format(
        "{}: every row has a missing value; list the columns with the most gaps in data.ignore",
        options.texts("path").front()));
  }
  return places;
}

Matrix<double> gather_rows(const Frame& frame, const Integers& places, int threads) {
  Matrix<double> rows(places.size(), frame.columns.size());
  Blocks{rows.rows(), 64}.for_each(threads, [&](auto, std::size_t begin, std::size_t end) {
    for (std::size_t column = 0; column < rows.columns(); ++column) {
      const double* numbers = frame.columns[column].numbers.data();
      for (std::size_t row = begin; row < end; ++row) {
        rows(row, column) = numbers[places[row]];
      }
    }
  });
  return rows;
}

void take_rows(const Frame& frame, const Options& options, int threads, Dataset& dataset) {
  ClusterData& data = dataset.data;
  Integers places = whole_rows(frame, options);
  data.columns = names_of(frame.columns);
  data.rows = gather_rows(frame, places, threads);

  if (frame.participant.is_categorical()) {
    CodedTexts people{frame.participant.levels.names(), SmallIntegers(places.size())};
    std::ranges::transform(places, people.codes.begin(),
                           [&](std::size_t row) { return frame.participant.codes[row]; });
    data.keys.push_back({"participant", std::move(people)});
    dataset.notes.emplace_back("The column that names the participants is not clustered.");
  }
  if (places.size() < frame.rows) {
    dataset.notes.push_back(
        fmt::format("Rows left out for a missing value: {}.", frame.rows - places.size()));
    data.places = std::move(places);
  }
}

/// As scikit-learn's StandardScaler does. A constant column becomes 0.
void standardise(ClusterData& data) {
  Matrix<double>& rows = data.rows;
  const auto means = cluster_means(rows, Labels(rows.rows()), 1);
  data.offsets.assign(means.values().begin(), means.values().end());
  data.factors.assign(rows.columns(), 0);
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    for (std::size_t column = 0; column < rows.columns(); ++column) {
      const double gap = rows(row, column) -= data.offsets[column];
      data.factors[column] += gap * gap;
    }
  }
  for (double& factor : data.factors) {
    factor = factor > 0 ? std::sqrt(factor / rows.rows()) : 1;
  }
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    std::ranges::transform(rows.row(row), data.factors, rows.row(row).begin(), std::divides());
  }
}

}  // namespace

Parameters dataset_options() {
  return format_options(input_column_options(
      {{.name = "participant"},
       {.name = "scale", .fallback = "none", .choices = {"none", "standard"}},
       {.name = "missing_values", .fallback = "refuse", .choices = {"refuse", "drop"}}}));
}

Dataset read_dataset(const Options& options, Sources& sources, int threads) {
  Frame frame = read_frame(read_data_options(options), sources, threads,
                           [&](const TextTable& table) { return plan_for(table, options); });
  Dataset dataset{.notes = frame.notes};
  ClusterData& data = dataset.data;
  keep_numeric_columns(frame, options, dataset.notes);
  note_ids(frame.columns, frame.rows, dataset.notes);
  take_rows(frame, options, threads, dataset);
  const bool scales = options.text("scale") == "standard";
  if (scales) {
    standardise(data);
  }
  Texts quoted;
  std::ranges::transform(data.columns, std::back_inserter(quoted), quote);
  dataset.notes.push_back(fmt::format("Clustering {} rows by {} columns, {}: {}.", data.rows.rows(),
                                      quoted.size(), scales ? "standardised" : "unscaled",
                                      some_of(quoted)));
  return dataset;
}

Dataset read_new_rows(const Options& options, const Texts& columns, Sources& sources, int threads) {
  std::vector<ColumnPlan> wanted;
  for (const std::string& name : columns) {
    wanted.push_back({.name = name, .as = ColumnPlan::As::numbers});
  }
  const auto plan_of = [&](const TextTable& table) {
    refuse_totals(table);
    FramePlan plan{.columns = locate_columns(wanted, table)};
    const auto people = options.has("participant") ? table.find(options.text("participant"))
                                                   : table.find(participant_role);
    if (people && !std::ranges::contains(plan.columns, *people, &ColumnPlan::column)) {
      plan.participants.emplace(table, people);
    }
    return plan;
  };
  const Frame frame = read_frame(read_data_options(options), sources, threads, plan_of);
  Dataset dataset{.notes = frame.notes};
  take_rows(frame, options, threads, dataset);
  return dataset;
}

}  // namespace gridwalk::cluster
