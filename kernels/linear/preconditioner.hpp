#pragma once

#include <cstddef>
#include <optional>
#include <stop_token>
#include <vector>

#include "kernels/core/matrix.hpp"
#include "kernels/linear/core.hpp"
#include "kernels/linear/design.hpp"
#include "kernels/linear/symmetric.hpp"

namespace gridwalk::linear {

/// An approximate inverse of a penalised linear model's Hessian: the sum of those along each axis
/// of the loss.
///
/// Columns are centred, which parts them from the intercept. The core, in which correlation does
/// the harm, gets a Cholesky factor. The other columns get their diagonal: the penalty bounds how
/// far that is off.
class Preconditioner {
 public:
  /// `curvatures` are the loss's second derivatives along the axes. `budget` is the rough count of
  /// processor cycles to spend on the factors.
  Preconditioner(const Design& design, Matrix<double> axes, const Matrix<double>& curvatures,
                 double l2, double budget, const std::stop_token& stop);

  /// Multiplies a matrix shaped as the weights by the inverse.
  void apply(Matrix<double>& gradient);

 private:
  void apply_along(std::size_t axis);

  Matrix<double> axes_;
  /// Axes × columns.
  Matrix<double> means_;
  Matrix<double> inverse_diagonal_;
  Matrix<double> along_;
  std::optional<Core> core_;
  /// One for each axis, or none.
  std::vector<Symmetric> factors_;
};

}  // namespace gridwalk::linear
