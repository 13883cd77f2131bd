#include "kernels/stats/agreement.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

namespace gridwalk {
namespace {

/// One cell's term of the mutual information, given the totals of its row, its column and all.
double information(double count, double row, double column, double total) {
  return count > 0 ? count / total * std::log(total * count / (row * column)) : 0;
}

/// The mean of that term if the labels were shuffled, when the count is hypergeometric. The chances
/// are stepped outwards from the most likely count until they no longer matter.
double expected_information(double row, double column, double total) {
  if (row == 0 || column == 0) {
    return 0;
  }
  const double mode = std::floor((row + 1) * (column + 1) / (total + 2));
  // chance(count + 1) / chance(count)
  const auto ratio = [&](double count) {
    return (row - count) * (column - count) / ((count + 1) * (total - row - column + count + 1));
  };
  double sum = information(mode, row, column, total);
  double chances = 1;
  for (const int step : {1, -1}) {
    double chance = 1;
    for (auto count = static_cast<std::int64_t>(mode); chance > 1e-20; count += step) {
      chance *= step > 0 ? ratio(count) : 1 / ratio(count - 1);
      sum += chance * information(count + step, row, column, total);
      chances += chance;
    }
  }
  return sum / chances;
}

double entropy(std::span<const double> sizes, double total) {
  double sum = 0;
  for (const double size : sizes) {
    sum += information(size, size, size, total);
  }
  return sum;
}

double pairs_within(const auto& sizes) {
  double pairs = 0;
  for (const double size : sizes) {
    pairs += size * (size - 1) / 2;
  }
  return pairs;
}

}  // namespace

Counts contingency(std::span<const std::uint32_t> first, std::span<const std::uint32_t> second) {
  if (first.size() != second.size() || first.empty()) {
    throw std::invalid_argument("two clusterings must label the same items, and at least one");
  }
  Counts counts(std::ranges::max(first) + 1, std::ranges::max(second) + 1);
  for (std::size_t item = 0; item < first.size(); ++item) {
    ++counts(first[item], second[item]);
  }
  return counts;
}

Agreement agreement(const Counts& contingency) {
  std::vector<double> rows(contingency.rows());
  std::vector<double> columns(contingency.columns());
  double total = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t column = 0; column < columns.size(); ++column) {
      rows[row] += contingency(row, column);
      columns[column] += contingency(row, column);
    }
    total += rows[row];
  }

  double mutual = 0;
  double expected = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t column = 0; column < columns.size(); ++column) {
      mutual += information(contingency(row, column), rows[row], columns[column], total);
      expected += expected_information(rows[row], columns[column], total);
    }
  }
  mutual = std::max(mutual, 0.0);

  const double both = pairs_within(contingency.values());
  const double first = pairs_within(rows);
  const double second = pairs_within(columns);
  if (both == first && both == second) {
    // The same clustering twice, where the formulas can give 0 / 0.
    return {mutual, 1, 1};
  }
  const double mean_entropy = (entropy(rows, total) + entropy(columns, total)) / 2;
  const double by_chance = first * second / (total * (total - 1) / 2);
  return {mutual, (mutual - expected) / (mean_entropy - expected),
          (both - by_chance) / ((first + second) / 2 - by_chance)};
}

}  // namespace gridwalk
