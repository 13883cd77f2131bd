#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "kernels/core/features.hpp"
#include "kernels/core/random.hpp"
#include "tests/support/features.hpp"

namespace gridwalk::testing {

struct TargetShape {
  std::size_t classes = 2;  ///< 0 gives numbers.
  double noise = 1;         ///< With 0, planes part the classes.
  bool weighted = false;
};

/// Targets that follow random linear scores of the features. Each class has a row.
inline Targets random_targets(const Features& features, const TargetShape& shape, Random& random) {
  const Matrix<double> inputs = dense(features);
  Matrix<double> effects(std::max<std::size_t>(shape.classes, 1), inputs.columns());
  std::ranges::generate(effects.values(), [&] { return random.normal() / 2; });
  Targets targets{.classes = shape.classes};
  for (std::size_t row = 0; row < features.rows; ++row) {
    std::vector<double> scores(effects.rows());
    for (std::size_t output = 0; output < scores.size(); ++output) {
      scores[output] = shape.noise * random.normal();
      for (std::size_t column = 0; column < inputs.columns(); ++column) {
        scores[output] += effects(output, column) * inputs(row, column);
      }
    }
    if (shape.classes == 0) {
      targets.values.push_back(scores[0]);
    } else {
      targets.labels.push_back(std::ranges::max_element(scores) - scores.begin());
    }
    if (shape.weighted) {
      targets.weights.push_back(0.1 + 3 * random.uniform());
    }
  }
  for (std::size_t row = 0; row < shape.classes; ++row) {
    if (!std::ranges::contains(targets.labels, row)) {
      std::ranges::generate_n(targets.labels.begin(), shape.classes,
                              [label = 0]() mutable { return label++; });
    }
  }
  return targets;
}

}  // namespace gridwalk::testing
