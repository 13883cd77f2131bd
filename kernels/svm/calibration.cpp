#include "kernels/svm/calibration.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/linear/logistic.hpp"

namespace gridwalk::svm {

Sigmoid fit_sigmoid(std::span<const double> decisions, std::span<const double> labels,
                    std::span<const double> weights) {
  const std::size_t count = decisions.size();
  const double mean = std::reduce(decisions.begin(), decisions.end()) / count;
  double variance = 0;
  for (const double decision : decisions) {
    variance += (decision - mean) * (decision - mean) / count;
  }
  const double scale = variance > 1e-18 ? 1 / std::sqrt(variance) : 0;
  const double positives = std::ranges::count(labels, 1);

  // A smoothed target is a row of each class, which share its weight.
  FeatureBlock block{.layout = {.numbers = 1},
                     .first_departure = std::vector<std::size_t>(count + 1),
                     .numbers = {count, 1}};
  Targets targets{.classes = 2};
  double odds_for = 0;
  double odds_against = 0;
  for (std::uint32_t point = 0; point < count; ++point) {
    const double target =
        labels[point] > 0 ? (positives + 1) / (positives + 2) : 1 / (count - positives + 2);
    block.numbers(point, 0) = (decisions[point] - mean) * scale;
    for (const std::int32_t label : {0, 1}) {
      block.entry_of_row.push_back(point);
      targets.labels.push_back(label);
      targets.weights.push_back(weights[point] * (label == 1 ? target : 1 - target));
      (label == 1 ? odds_for : odds_against) += targets.weights.back();
    }
  }
  const AdditiveModel fitted =
      fit_logistic({2 * count, {std::move(block)}}, targets, {.l2 = 0}).log_odds;
  const Matrix<double>& slopes = fitted.blocks.front().numbers;
  const double slope = (slopes(0, 1) - slopes(0, 0)) * scale;
  if (slope <= 0) {
    return {0, std::log(odds_for / odds_against)};
  }
  return {slope, fitted.base[1] - fitted.base[0] - slope * mean};
}

void couple(const Matrix<double>& wins, std::span<double> probabilities) {
  const std::size_t classes = probabilities.size();
  if (classes == 2) {
    probabilities[0] = wins(0, 1);
    probabilities[1] = wins(1, 0);
    return;
  }
  // Minimises pᵀQp = ½ Σ (wins(j, i) p[i] − wins(i, j) p[j])² over p that add up to 1. That p is in
  // proportion to (Q + 11ᵀ)⁻¹ 1, whose matrix is positive definite even where Q is singular.
  Matrix<double> system(classes, classes, 1);
  for (std::size_t own = 0; own < classes; ++own) {
    for (std::size_t other = 0; other < classes; ++other) {
      if (other != own) {
        system(own, own) += wins(other, own) * wins(other, own);
        system(own, other) -= wins(other, own) * wins(own, other);
      }
    }
  }
  std::ranges::fill(probabilities, 1);
  for (std::size_t pivot = 0; pivot < classes; ++pivot) {
    for (std::size_t row = 0; row < classes; ++row) {
      const double factor = row == pivot ? 0 : system(row, pivot) / system(pivot, pivot);
      for (std::size_t column = pivot; column < classes; ++column) {
        system(row, column) -= factor * system(pivot, column);
      }
      probabilities[row] -= factor * probabilities[pivot];
    }
  }
  for (std::size_t own = 0; own < classes; ++own) {
    probabilities[own] = std::max(0.0, probabilities[own] / system(own, own));
  }
  const double total = std::reduce(probabilities.begin(), probabilities.end());
  for (double& probability : probabilities) {
    probability /= total;
  }
}

}  // namespace gridwalk::svm
