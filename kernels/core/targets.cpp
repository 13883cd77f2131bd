#include "kernels/core/targets.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

namespace gridwalk {

void check_targets(const Targets& targets, std::size_t rows) {
  const std::size_t given = targets.classes == 0 ? targets.values.size() : targets.labels.size();
  if (rows == 0 || given != rows || (!targets.weights.empty() && targets.weights.size() != rows)) {
    throw std::invalid_argument("a fit needs rows, with one target and weight for each");
  }
  const auto is_class = [&](std::int32_t label) {
    return label >= 0 && std::cmp_less(label, targets.classes);
  };
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (targets.classes == 0 ? !std::ranges::all_of(targets.values, is_finite)
                           : !std::ranges::all_of(targets.labels, is_class)) {
    throw std::invalid_argument("a target is neither one of the classes nor a finite number");
  }
  const auto& weights = targets.weights;
  if (!weights.empty() && (!std::ranges::all_of(weights, is_finite) ||
                           std::ranges::min(weights) < 0 || std::ranges::max(weights) == 0)) {
    throw std::invalid_argument("row weights must be finite, not negative, and not all 0");
  }
}

std::vector<double> class_weights(const Targets& targets, std::size_t rows) {
  check_targets(targets, rows);
  if (targets.classes < 2) {
    throw std::invalid_argument("this model needs a target of two classes or more");
  }
  std::vector<double> totals(targets.classes);
  for (std::size_t row = 0; row < rows; ++row) {
    totals[targets.labels[row]] += targets.weight(row);
  }
  if (std::ranges::min(totals) == 0) {
    throw std::invalid_argument("a class has no training row of any weight");
  }
  return totals;
}

double mean_value(const Targets& targets) {
  double weight = 0;
  double sum = 0;
  // Taken from the first value, the mean of a constant is exact.
  for (std::size_t row = 0; row < targets.values.size(); ++row) {
    weight += targets.weight(row);
    sum += targets.weight(row) * (targets.values[row] - targets.values.front());
  }
  return targets.values.front() + sum / weight;
}

}  // namespace gridwalk
