#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stop_token>
#include <vector>

#include "kernels/core/matrix.hpp"
#include "kernels/linear/design.hpp"
#include "kernels/linear/symmetric.hpp"

namespace gridwalk::linear {

/// The part of a design whose Hessian is worth factorising: the columns of most curvature, and for
/// each large variable the sum of its other columns. Without those sums, two variables that rise
/// and fall together would look free to differ.
struct Core {
  static constexpr std::uint32_t absent = ~0U;

  /// Takes columns by falling curvature while a budget of processor cycles lasts. `curvatures` is
  /// columns × axes. The core is empty if what it can afford is no use.
  Core(const Design& design, const Matrix<double>& curvatures, std::size_t axes, double l2,
       double budget);

  /// The centred and penalised Hessian, from patterns drawn in proportion to their curvature.
  Symmetric hessian(const Design& design, std::span<const double> curvatures, double l2,
                    const std::stop_token& stop) const;

  /// The last variable has the first places, and the numbers have the last.
  std::vector<std::uint32_t> place_of_column;
  /// The columns that have a place to themselves.
  std::vector<std::uint32_t> chosen;
  std::size_t size = 0;
  std::size_t first_number = 0;
  double sample_size = 0;
};

}  // namespace gridwalk::linear
