#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/matrix.hpp"

namespace gridwalk::linear {

/// The upper triangle of a symmetric matrix, and later its Cholesky factor. It is padded so that
/// loops run over whole vectors. Eigen, held to SSE2, would take longer than a small fit's steps.
struct Symmetric {
  /// The most lanes of any vector.
  static constexpr std::size_t lanes = 8;

  explicit Symmetric(std::size_t order)
      : size(order), cells(order + 4, (order / lanes + 3) * lanes), inverse_pivots(order) {}

  /// Adds weight × x xᵀ, where x is 1 at the places `ones`, which descend, and ends in `numbers`.
  /// Zeros must follow those in memory, for the length of a vector.
  void add_outer_product(double weight, std::span<const std::uint32_t> ones,
                         std::span<const double> numbers);

  /// Becomes its own factor, or gives false if it is not positive definite.
  bool factorise();

  /// Divides by the factorised matrix. The values are as long as a row of cells, padded with 0.
  void solve(std::span<double> values) const;

  std::size_t size;
  Matrix<double> cells;
  std::vector<double> inverse_pivots;
};

}  // namespace gridwalk::linear
