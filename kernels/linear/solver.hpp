#pragma once

#include <span>
#include <stop_token>

#include "kernels/core/matrix.hpp"
#include "kernels/linear/design.hpp"

namespace gridwalk::linear {

/// A smooth convex function of the scores, summed over the patterns.
class Loss {
 public:
  virtual ~Loss() = default;

  /// Gives the loss and writes its first derivatives, and if asked its second, by each score.
  /// All three matrices are shaped as Design::zero_scores(); the derivatives of padding are 0, and
  /// each output has some curvature.
  virtual double evaluate(const Matrix<double>& scores, Matrix<double>& slopes,
                          Matrix<double>* curvatures) const = 0;
};

struct SolverOptions {
  double l2 = 0;
  /// Stops when the last fifth of the steps gained less than this share of the objective.
  double tolerance = 0;
  int most_iterations = 0;
};

struct Solution {
  Matrix<double> weights;
  double objective = 0;
  int iterations = 0;
  bool converged = false;
};

/// Minimises loss + l2 / 2 × squared one-hot weights, from the given intercepts, by preconditioned
/// L-BFGS (Nocedal and Wright 2006, chapter 7).
Solution minimise(const Design& design, const Loss& loss, std::span<const double> intercepts,
                  const SolverOptions& options, const std::stop_token& stop);

}  // namespace gridwalk::linear
