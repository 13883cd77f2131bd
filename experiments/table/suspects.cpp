#include "experiments/table/suspects.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "experiments/toolkit/input/cells.hpp"

namespace gridwalk::table {
namespace {

/// In fewer rows, such patterns come by chance.
constexpr std::size_t fewest_rows = 30;

bool looks_like_id(const Variable& input) {
  if (input.is_categorical()) {
    return 2 * input.levels.size() > input.size();
  }
  const auto breaks_count = [](double value, double next) { return next != value + 1; };
  return std::ranges::adjacent_find(input.numbers, breaks_count) == input.numbers.end();
}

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

bool class_ranges_are_apart(const Variable& input, const Dataset& dataset) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  std::vector<std::pair<double, double>> ranges(dataset.classes.size(), {infinity, -infinity});
  std::size_t filled = 0;
  for (std::size_t row = 0; row < input.size(); ++row) {
    if (const double value = input.numbers[row]; !std::isnan(value)) {
      auto& [least, most] = ranges[dataset.observations.labels[row]];
      least = std::min(least, value);
      most = std::max(most, value);
      ++filled;
    }
  }
  std::ranges::sort(ranges);
  const auto overlap = [](const auto& low, const auto& high) { return low.second >= high.first; };
  return filled >= fewest_rows && std::ranges::adjacent_find(ranges, overlap) == ranges.end();
}

/// Pearson's, over the rows that have the input, by Welford's updates.
double correlation(const std::vector<double>& input, const std::vector<double>& target) {
  double count = 0;
  double input_mean = 0;
  double target_mean = 0;
  double input_squares = 0;
  double target_squares = 0;
  double products = 0;
  for (std::size_t row = 0; row < input.size(); ++row) {
    if (!std::isnan(input[row])) {
      const double input_step = input[row] - input_mean;
      const double target_step = target[row] - target_mean;
      const double share = 1 / ++count;
      input_mean += input_step * share;
      target_mean += target_step * share;
      input_squares += input_step * input_step * (1 - share);
      target_squares += target_step * target_step * (1 - share);
      products += input_step * target_step * (1 - share);
    }
  }
  return count < fewest_rows ? 0 : products / std::sqrt(input_squares * target_squares);
}

bool gives_target_away(const Variable& input, const Dataset& dataset) {
  if (dataset.classes.empty()) {
    return !input.is_categorical() &&
           std::abs(correlation(input.numbers, dataset.observations.values)) > 0.999;
  }
  return input.is_categorical() ? each_level_has_one_class(input, dataset.observations.labels)
                                : class_ranges_are_apart(input, dataset);
}

}  // namespace

Texts suspect_inputs(const Dataset& dataset) {
  Texts notes;
  if (dataset.observations.size() < fewest_rows) {
    return notes;
  }
  for (const Variable& input : dataset.inputs) {
    if (looks_like_id(input)) {
      notes.push_back(fmt::format("Input {} looks like an id; if it is, list it in data.ignore.",
                                  quote(input.name)));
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
