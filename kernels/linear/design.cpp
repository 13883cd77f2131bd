#include "kernels/linear/design.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace gridwalk::linear {
namespace {

std::size_t padded_outputs(std::size_t outputs) {
  return outputs <= 2 ? outputs : (outputs + 3) / 4 * 4;
}

/// Whether doing each entry's work once saves more than looking it up costs.
bool is_shared(const FeatureBlock& block, std::size_t patterns) {
  constexpr double look_up_cost = 3;
  const double entries = block.entries();
  const double entry_cost = block.departures.size() / entries + block.layout.numbers / 4.0;
  return entry_cost * (patterns - entries) > look_up_cost * patterns;
}

std::vector<std::size_t> joined_then_shared(const Features& features, std::size_t patterns) {
  std::vector<std::size_t> order;
  for (const bool shared : {false, true}) {
    for (std::size_t block = 0; block < features.blocks.size(); ++block) {
      if (is_shared(features.blocks[block], patterns) == shared) {
        order.push_back(block);
      }
    }
  }
  return order;
}

/// Sets blocks side by side: entry i of the table holds entry `source(block, i)` of each.
Table make_table(const Features& features, const Columns& columns,
                 std::span<const std::size_t> blocks, std::size_t entries, auto&& source) {
  Table table{.first_one = std::vector<std::size_t>(entries + 1)};
  for (const std::size_t index : blocks) {
    const FeatureBlock& block = features.blocks[index];
    table.number_columns += block.layout.numbers;
    for (std::size_t entry = 0; entry < entries; ++entry) {
      table.first_one[entry + 1] += block.departures_of(source(block, entry)).size();
    }
  }
  constexpr std::size_t fillers = Table::filler_columns;
  for (std::size_t entry = 0; entry < entries; ++entry) {
    const std::size_t filled = (table.first_one[entry + 1] + fillers - 1) / fillers * fillers;
    table.first_one[entry + 1] = table.first_one[entry] + filled;
  }
  table.first_number_column = blocks.empty() ? 0 : columns.blocks[blocks.front()].first_number;
  table.ones.resize(table.first_one.back());
  table.numbers.resize(Table::padded(entries) * table.number_columns);
  for (std::size_t entry = 0; entry < entries; ++entry) {
    std::size_t one = table.first_one[entry];
    std::size_t number = table.number_index(entry, 0);
    for (const std::size_t index : blocks) {
      const FeatureBlock& block = features.blocks[index];
      const std::size_t from = source(block, entry);
      for (const std::uint32_t level : block.departures_of(from)) {
        table.ones[one++] = columns.blocks[index].column_of_level[level];
      }
      for (const float value : block.numbers.row(from)) {
        table.numbers[number] = value;
        number += Table::tile;
      }
    }
    for (; one < table.first_one[entry + 1]; ++one) {
      table.ones[one] = one % fillers;
    }
  }
  return table;
}

}  // namespace

Design::Patterns Design::find_patterns(const Features& features) {
  Patterns patterns{.of_row = std::vector<std::uint32_t>(features.rows)};
  double combinations = 1;
  for (const FeatureBlock& block : features.blocks) {
    combinations *= block.entries();
  }
  if (combinations > 2.0 * features.rows) {
    std::iota(patterns.of_row.begin(), patterns.of_row.end(), 0);
    patterns.first_row = patterns.of_row;
    return patterns;
  }
  for (const FeatureBlock& block : features.blocks) {
    const std::uint32_t entries = block.entries();
    for (std::size_t row = 0; row < features.rows; ++row) {
      patterns.of_row[row] = patterns.of_row[row] * entries + block.entry_of_row[row];
    }
  }
  constexpr auto none = std::numeric_limits<std::uint32_t>::max();
  std::vector<std::uint32_t> of_combination(static_cast<std::size_t>(combinations), none);
  for (std::size_t row = 0; row < features.rows; ++row) {
    std::uint32_t& pattern = of_combination[patterns.of_row[row]];
    if (pattern == none) {
      pattern = patterns.first_row.size();
      patterns.first_row.push_back(row);
    }
    patterns.of_row[row] = pattern;
  }
  return patterns;
}

Design::Design(const Features& features, std::size_t outputs)
    : outputs_(outputs),
      patterns_(find_patterns(features)),
      columns_(features, joined_then_shared(features, patterns())) {
  const auto of_pattern = [&](const FeatureBlock& block, std::size_t pattern) {
    return block.entry_of_row[patterns_.first_row[pattern]];
  };
  std::vector<std::size_t> joined;
  for (std::size_t index = 0; index < features.blocks.size(); ++index) {
    const FeatureBlock& block = features.blocks[index];
    if (!is_shared(block, patterns())) {
      joined.push_back(index);
      continue;
    }
    Part part{make_table(features, columns_, {&index, 1}, block.entries(),
                         [](const FeatureBlock&, std::size_t entry) { return entry; })};
    for (std::size_t pattern = 0; pattern < patterns(); ++pattern) {
      part.entry_of_pattern.push_back(of_pattern(block, pattern));
    }
    parts_.push_back(std::move(part));
  }
  parts_.push_back({make_table(features, columns_, joined, patterns(), of_pattern)});
}

Matrix<double> Design::zero_weights(std::size_t outputs) const {
  return {columns_.count, padded_outputs(outputs)};
}

Matrix<double> Design::zero_scores(std::size_t outputs) const {
  return {padded_outputs(outputs), Table::padded(patterns())};
}

void Design::multiply(const Matrix<double>& weights, Matrix<double>& scores) const {
  for (std::size_t output = 0; output < outputs_; ++output) {
    std::ranges::fill(scores.row(output), weights(Columns::intercept, output));
  }
  for (const Part& part : parts_) {
    if (part.entry_of_pattern.empty()) {
      add_product(part.table, weights, scores);
      continue;
    }
    Matrix<double> of_entry(scores.rows(), Table::padded(part.table.entries()));
    add_product(part.table, weights, of_entry);
    for (std::size_t output = 0; output < outputs_; ++output) {
      for (std::size_t pattern = 0; pattern < patterns(); ++pattern) {
        scores(output, pattern) += of_entry(output, part.entry_of_pattern[pattern]);
      }
    }
  }
}

void Design::multiply_transposed(const Matrix<double>& slopes, Matrix<double>& sums) const {
  std::ranges::fill(sums.values(), 0.0);
  for (const Part& part : parts_) {
    if (part.entry_of_pattern.empty()) {
      add_transposed_product(part.table, slopes, sums);
      continue;
    }
    Matrix<double> of_entry(slopes.rows(), Table::padded(part.table.entries()));
    for (std::size_t pattern = 0; pattern < patterns(); ++pattern) {
      for (std::size_t output = 0; output < slopes.rows(); ++output) {
        of_entry(output, part.entry_of_pattern[pattern]) += slopes(output, pattern);
      }
    }
    add_transposed_product(part.table, of_entry, sums);
  }
  std::ranges::fill(sums.values().first(Table::filler_columns * sums.columns()), 0.0);
  for (std::size_t output = 0; output < slopes.rows(); ++output) {
    sums(Columns::intercept, output) =
        std::reduce(slopes.row(output).begin(), slopes.row(output).end());
  }
}

double Design::step_cost() const {
  const double outputs = outputs_;
  double cost = 5000 + outputs * (20.0 * patterns() + 15.0 * columns_.count);
  for (const Part& part : parts_) {
    cost += 2.0 * part.table.ones.size() * std::max(1.0, outputs / 4) +
            0.3 * part.table.numbers.size() * outputs;
  }
  return cost;
}

}  // namespace gridwalk::linear
