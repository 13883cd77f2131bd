#include "experiments/toolkit/evaluation/balance.hpp"

#include <algorithm>

namespace gridwalk {

std::vector<double> class_counts(const Observations& observations, const Rows& rows,
                                 std::size_t classes) {
  std::vector<double> counts(classes);
  for (const std::uint32_t row : rows) {
    ++counts[observations.labels[row]];
  }
  return counts;
}

Rows undersample(const Observations& observations, const Rows& rows, std::size_t classes,
                 Random random) {
  std::vector<double> left = class_counts(observations, rows, classes);
  double smallest = rows.size();
  for (const double count : left) {
    smallest = count > 0 ? std::min(smallest, count) : smallest;
  }
  // Selection sampling: each row is kept with the chance that still fills its class's quota.
  std::vector<double> wanted(classes, smallest);
  Rows kept;
  for (const std::uint32_t row : rows) {
    const std::int32_t label = observations.labels[row];
    if (random.uniform() * left[label]-- < wanted[label]) {
      --wanted[label];
      kept.push_back(row);
    }
  }
  return kept;
}

void reweight(Matrix<double>& probabilities, std::span<const double> factors) {
  for (std::size_t row = 0; row < probabilities.rows(); ++row) {
    const std::span<double> cells = probabilities.row(row);
    double sum = 0;
    for (std::size_t label = 0; label < cells.size(); ++label) {
      sum += cells[label] *= factors[label];
    }
    for (double& cell : cells) {
      cell /= sum;
    }
  }
}

std::vector<std::int32_t> most_probable(const Matrix<double>& probabilities) {
  std::vector<std::int32_t> labels(probabilities.rows());
  for (std::size_t row = 0; row < labels.size(); ++row) {
    const auto cells = probabilities.row(row);
    labels[row] = static_cast<std::int32_t>(std::ranges::max_element(cells) - cells.begin());
  }
  return labels;
}

}  // namespace gridwalk
