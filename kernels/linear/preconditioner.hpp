#pragma once

#include <cstdint>
#include <stop_token>
#include <vector>

#include "kernels/core/matrix.hpp"
#include "kernels/linear/design.hpp"

namespace gridwalk::linear {

/// An approximate inverse of a penalised linear model's Hessian, one output at a time.
///
/// Columns are centred, which parts them from the intercept. Those of most curvature, among which
/// correlation does the harm, get a Cholesky factor of their Hessian on a sample of the patterns.
/// The others get their diagonal: the penalty bounds how far that is off.
class Preconditioner {
 public:
  /// `curvatures` are the loss's second derivatives by each score. `budget` is the rough count of
  /// processor cycles to spend on the factors.
  Preconditioner(const Design& design, const Matrix<double>& curvatures, double l2, double budget,
                 const std::stop_token& stop);

  /// Multiplies a matrix shaped as the weights by the inverse.
  void apply(Matrix<double>& gradient) const;

 private:
  Matrix<double> means_;
  Matrix<double> inverse_diagonal_;
  std::vector<std::uint32_t> factored_columns_;
  /// A lower triangle for each output.
  std::vector<Matrix<double>> factors_;
};

}  // namespace gridwalk::linear
