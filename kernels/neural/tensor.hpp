#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "kernels/core/product.hpp"

namespace gridwalk {

using FloatView = MatrixView<float>;
using ConstFloatView = MatrixView<const float>;

/// The floats in a cache line, and so in the widest vector.
constexpr std::size_t line_floats = 16;

/// A matrix whose rows start on cache lines and end in padding, so that kernels need no loop for
/// the last few columns. They may write anything into the padding, and none of it flows back into
/// a column. So a view for them starts on a line, and ends on one or at the last column.
class Tensor {
 public:
  Tensor() = default;
  /// The values are not set.
  Tensor(std::size_t rows, std::size_t columns) { reshape(rows, columns); }
  Tensor(const Tensor& other);
  Tensor(Tensor&& other) noexcept { swap(other); }
  Tensor& operator=(Tensor other) noexcept {
    swap(other);
    return *this;
  }
  ~Tensor() = default;

  /// Loses the values, and keeps the memory where it is large enough.
  void reshape(std::size_t rows, std::size_t columns);

  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }

  FloatView view() { return {values_.get(), rows_, columns_, stride(columns_)}; }
  ConstFloatView view() const { return {values_.get(), rows_, columns_, stride(columns_)}; }
  std::span<float> row(std::size_t index) { return view().row(index); }
  std::span<const float> row(std::size_t index) const { return view().row(index); }

  /// An odd number of lines, so that a few columns of many rows spread over all sets of a cache.
  static std::size_t stride(std::size_t columns) {
    return (((columns + line_floats - 1) / line_floats) | 1U) * line_floats;
  }

  bool operator==(const Tensor& other) const;

 private:
  struct Free {
    void operator()(float* values) const;
  };

  void swap(Tensor& other) noexcept;

  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::size_t capacity_ = 0;
  std::unique_ptr<float, Free> values_;
};

}  // namespace gridwalk
