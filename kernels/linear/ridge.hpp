#pragma once

#include <stop_token>

#include "kernels/core/features.hpp"
#include "kernels/core/matrix.hpp"
#include "kernels/linear/additive.hpp"

namespace gridwalk {

struct RidgeOptions {
  double l2 = 1;  ///< scikit-learn's alpha; it may be 0.
  /// The fit ends when the last fifth of its steps gained less than this share of the objective.
  double tolerance = 1e-9;
  int most_iterations = 2000;
};

struct RidgeModel {
  AdditiveModel values;
  int iterations = 0;
  bool converged = false;

  bool operator==(const RidgeModel&) const = default;
};

/// Minimises the weighted sum of squared errors + l2 × squared weights, with a free intercept.
RidgeModel fit_ridge(const Features& features, const Targets& targets, const RidgeOptions& options,
                     const std::stop_token& stop = {});

/// Rows × 1.
Matrix<double> predict(const RidgeModel& model, const Features& features);

}  // namespace gridwalk
