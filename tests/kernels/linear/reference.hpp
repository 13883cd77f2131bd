#pragma once

#include <cstddef>
#include <vector>

#include "kernels/core/matrix.hpp"

namespace gridwalk::testing {

/// Solves a positive definite system by Gaussian elimination.
inline std::vector<double> solve_system(Matrix<double> matrix, std::vector<double> values) {
  const std::size_t size = values.size();
  for (std::size_t pivot = 0; pivot < size; ++pivot) {
    for (std::size_t row = pivot + 1; row < size; ++row) {
      const double factor = matrix(row, pivot) / matrix(pivot, pivot);
      for (std::size_t column = pivot; column < size; ++column) {
        matrix(row, column) -= factor * matrix(pivot, column);
      }
      values[row] -= factor * values[pivot];
    }
  }
  for (std::size_t row = size; row-- > 0;) {
    for (std::size_t column = row + 1; column < size; ++column) {
      values[row] -= matrix(row, column) * values[column];
    }
    values[row] /= matrix(row, row);
  }
  return values;
}

/// The matrix with a last column of ones, for the intercept.
inline Matrix<double> with_ones(const Matrix<double>& inputs) {
  Matrix<double> wider(inputs.rows(), inputs.columns() + 1, 1);
  for (std::size_t row = 0; row < inputs.rows(); ++row) {
    for (std::size_t column = 0; column < inputs.columns(); ++column) {
      wider(row, column) = inputs(row, column);
    }
  }
  return wider;
}

}  // namespace gridwalk::testing
