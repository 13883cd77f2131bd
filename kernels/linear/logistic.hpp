#pragma once

#include <stop_token>

#include "kernels/core/features.hpp"
#include "kernels/core/matrix.hpp"
#include "kernels/linear/additive.hpp"

namespace gridwalk {

struct LogisticOptions {
  double l2 = 1;  ///< scikit-learn's 1 / C; it may be 0.
  /// The fit ends when the last fifth of its steps gained less than this share of the objective.
  double tolerance = 1e-5;
  int most_iterations = 2000;
};

struct LogisticModel {
  /// One output for each class; they add up to 0.
  AdditiveModel log_odds;
  double objective = 0;
  int iterations = 0;
  bool converged = false;

  bool operator==(const LogisticModel&) const = default;
};

/// Multinomial logistic regression: minimises the weighted sum of log losses + l2 / 2 × squared
/// weights, with free intercepts. Two classes share one weight vector, as in scikit-learn.
LogisticModel fit_logistic(const Features& features, const Targets& targets,
                           const LogisticOptions& options, const std::stop_token& stop = {});

/// Rows × classes, probabilities.
Matrix<double> predict(const LogisticModel& model, const Features& features);

}  // namespace gridwalk
