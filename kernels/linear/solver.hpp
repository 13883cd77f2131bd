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

  /// Axes × outputs: steps of the scores, along each of which curvature may be slight while
  /// it is large along the others. Their outer products add up to the identity.
  virtual Matrix<double> axes() const { return {1, 1, 1}; }

  /// Gives the loss, and writes its derivatives by each score and, if asked, its second derivatives
  /// along each axis. Those of padding are 0, and each axis has some curvature.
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
