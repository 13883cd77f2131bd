#include "experiments/table/suspects.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "experiments/toolkit/input/id_columns.hpp"

namespace gridwalk::table {
namespace {

bool each_level_has_one_class(const Variable& input, const std::vector<std::int32_t>& labels) {
  std::vector<std::int32_t> class_of_level(input.levels.size(), -1);
  for (std::size_t row = 0; row < labels.size(); ++row) {
    std::int32_t& known = class_of_level[input.codes[row]];
    if (known >= 0 && known != labels[row]) {
      return false;
    }
    known = labels[row];
  }
  return true;
}

/// In the first `rows`. There must be `least_filled` values among them.
bool class_ranges_are_apart(const Variable& input, const Dataset& dataset, std::size_t rows,
                            std::size_t least_filled) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  std::vector<std::pair<double, double>> ranges(dataset.classes.size(), {infinity, -infinity});
  std::size_t filled = 0;
  for (std::size_t row = 0; row < std::min(rows, input.size()); ++row) {
    if (const double value = input.numbers[row]; !std::isnan(value)) {
      auto& [least, most] = ranges[dataset.observations.labels[row]];
      least = std::min(least, value);
      most = std::max(most, value);
      ++filled;
    }
  }
  std::ranges::sort(ranges);
  const auto overlap = [](const auto& low, const auto& high) { return low.second >= high.first; };
  return filled >= least_filled && std::ranges::adjacent_find(ranges, overlap) == ranges.end();
}

/// Pearson's, over the rows that have the input. Sums are taken about the first such row, so that
/// large values with a small spread keep their digits.
double correlation(const std::vector<double>& input, const std::vector<double>& target) {
  const std::size_t first =
      std::ranges::find_if_not(input, [](double value) { return std::isnan(value); }) -
      input.begin();
  double count = 0;
  double inputs = 0;
  double targets = 0;
  double input_squares = 0;
  double target_squares = 0;
  double products = 0;
  for (std::size_t row = first; row < input.size(); ++row) {
    if (!std::isnan(input[row])) {
      const double x = input[row] - input[first];
      const double y = target[row] - target[first];
      count += 1;
      inputs += x;
      targets += y;
      input_squares += x * x;
      target_squares += y * y;
      products += x * y;
    }
  }
  const double spreads =
      (count * input_squares - inputs * inputs) * (count * target_squares - targets * targets);
  return count < fewest_telling_rows || spreads <= 0
             ? 0
             : (count * products - inputs * targets) / std::sqrt(spreads);
}

bool gives_target_away(const Variable& input, const Dataset& dataset) {
  if (dataset.classes.empty()) {
    return !input.is_categorical() &&
           std::abs(correlation(input.numbers, dataset.observations.values)) > 0.999;
  }
  if (input.is_categorical()) {
    return each_level_has_one_class(input, dataset.observations.labels);
  }
  // Most inputs overlap within a few rows.
  constexpr std::size_t few_rows = 100;
  return class_ranges_are_apart(input, dataset, few_rows, 0) &&
         class_ranges_are_apart(input, dataset, input.size(), fewest_telling_rows);
}

}  // namespace

Texts suspect_inputs(const Dataset& dataset) {
  Texts notes;
  if (dataset.observations.size() < fewest_telling_rows) {
    return notes;
  }
  for (const Variable& input : dataset.inputs) {
    if (const auto note =
            note_if_id(input.name, input.numbers, input.levels.size(), input.size())) {
      notes.push_back(*note);
    } else if (gives_target_away(input, dataset)) {
      notes.push_back(
          fmt::format("Input {} alone gives the target away; unless it is known before "
                      "the target is, list it in data.ignore.",
                      quote(input.name)));
    }
  }
  return notes;
}

}  // namespace gridwalk::table
