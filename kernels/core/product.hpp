#pragma once

#include <concepts>
#include <cstddef>
#include <span>

#include "kernels/core/matrix.hpp"

namespace gridwalk {

/// A window on numbers stored row by row. It owns nothing.
template <class T>
struct MatrixView {
  T* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t stride = columns;  ///< from the start of one row to the next

  std::span<T> row(std::size_t index) const { return {data + index * stride, columns}; }
  MatrixView row_range(std::size_t first, std::size_t count) const {
    return {data + first * stride, count, columns, stride};
  }
  MatrixView column_range(std::size_t first, std::size_t count) const {
    return {data + first, rows, count, stride};
  }

  template <std::same_as<const T> ReadOnly>
  operator MatrixView<ReadOnly>() const {
    return {data, rows, columns, stride};
  }
};

template <class T>
MatrixView<T> view(Matrix<T>& matrix) {
  return {matrix.values().data(), matrix.rows(), matrix.columns()};
}

template <class T>
MatrixView<const T> view(const Matrix<T>& matrix) {
  return {matrix.values().data(), matrix.rows(), matrix.columns()};
}

struct ProductOptions {
  bool transpose_left = false;
  bool transpose_right = false;
  bool accumulate = false;  ///< add to the result; else overwrite it, whatever it holds
  float scale = 1;
  int threads = 1;  ///< the last bits of the result can depend on it
};

/// result = scale × left × right, by oneDNN. The result may not overlap a factor.
/// Throws std::invalid_argument if the shapes do not fit.
void multiply(MatrixView<const float> left, MatrixView<const float> right, MatrixView<float> result,
              const ProductOptions& options = {});

}  // namespace gridwalk
