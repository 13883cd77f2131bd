#include "kernels/linear/nonnegative.hpp"

#include <cmath>
#include <stdexcept>

#include <Eigen/Cholesky>

namespace gridwalk {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Solves the normal equations in the columns whose `free` is 1, and steps back to the last
/// feasible point whenever that would make a weight negative. The column that blocked is then held
/// at 0.
void settle(const MatrixXd& gram, const VectorXd& moments, VectorXd& free, VectorXd& weights) {
  for (Index blocking = 0; blocking >= 0;) {
    MatrixXd system = free.asDiagonal() * gram * free.asDiagonal();
    system.diagonal().array() += 1 - free.array();
    const VectorXd wanted = system.ldlt().solve(VectorXd(moments.cwiseProduct(free)));
    double step = 1;
    blocking = -1;
    for (Index column = 0; column < wanted.size(); ++column) {
      const double weight = weights[column];
      if (wanted[column] < 0 && weight / (weight - wanted[column]) <= step) {
        step = weight / (weight - wanted[column]);
        blocking = column;
      }
    }
    weights = (weights + step * (wanted - weights)).cwiseMax(0.0);
    if (blocking >= 0) {
      weights[blocking] = 0;
      free[blocking] = 0;
    }
  }
}

}  // namespace

std::vector<double> nonnegative_least_squares(const Matrix<double>& inputs,
                                              std::span<const double> targets) {
  if (inputs.rows() != targets.size()) {
    throw std::invalid_argument("non-negative least squares needs one target for each row");
  }
  // Plain sums, whose bits do not depend on where the memory lies.
  const auto columns = static_cast<Index>(inputs.columns());
  MatrixXd gram = MatrixXd::Zero(columns, columns);
  VectorXd moments = VectorXd::Zero(columns);
  double target_squares = 0;
  for (std::size_t row = 0; row < inputs.rows(); ++row) {
    const std::span<const double> values = inputs.row(row);
    for (Index column = 0; column < columns; ++column) {
      moments[column] += values[column] * targets[row];
      for (Index other = 0; other < columns; ++other) {
        gram(other, column) += values[column] * values[other];
      }
    }
    target_squares += targets[row] * targets[row];
  }
  if (!gram.allFinite() || !moments.allFinite()) {
    throw std::invalid_argument("non-negative least squares needs finite values");
  }
  // Columns of length 1 let one tolerance serve all.
  const VectorXd scales = gram.diagonal().unaryExpr(
      [](double squares) { return squares > 0 ? 1 / std::sqrt(squares) : 0.0; });
  gram = scales.asDiagonal() * gram * scales.asDiagonal();
  moments = moments.cwiseProduct(scales);
  const double tolerance = 1e-10 * std::sqrt(target_squares);

  VectorXd weights = VectorXd::Zero(columns);
  VectorXd free = VectorXd::Zero(columns);
  for (Index round = 0; round < 30 * columns; ++round) {
    const VectorXd descent = (moments - gram * weights).array() * (1 - free.array());
    Index steepest = 0;
    if (descent.maxCoeff(&steepest) <= tolerance) {
      weights = weights.cwiseProduct(scales);
      return {weights.begin(), weights.end()};
    }
    free[steepest] = 1;
    settle(gram, moments, free, weights);
  }
  if (columns > 0) {
    throw std::runtime_error("non-negative least squares did not converge");
  }
  return {};
}

}  // namespace gridwalk
