#pragma once

#include <array>
#include <cstdint>
#include <span>

#include <hwy/aligned_allocator.h>

#include "kernels/core/matrix.hpp"
#include "kernels/core/product.hpp"

namespace gridwalk {

/// A few rows, laid out column by column so that one vector operation serves several of them. All
/// distances in k-means and the silhouette come from here. They are sums of squared differences,
/// which stay precise for rows far from zero.
class Tile {
 public:
  static constexpr std::size_t capacity = 32;
  using Values = std::array<double, capacity>;

  struct NearestTwo {
    Values nearest;  ///< the point's index; of equally near points, the first
    Values distance;
    Values second_distance;  ///< infinite if there is only one point
  };

  explicit Tile(std::size_t columns);

  /// Takes from 1 to `capacity` rows. Results for the places beyond them mean nothing.
  void load(const Matrix<double>& rows, std::span<const std::uint32_t> indices);
  void load(const Matrix<double>& rows, std::size_t first, std::size_t count);

  /// Sets squares[p] to the rows' squared distances from point p.
  void squared_distances(MatrixView<const double> points, std::span<Values> squares) const;
  NearestTwo nearest_two(MatrixView<const double> points) const;
  /// For each row, the sum of its distances from the points.
  Values distance_sums(MatrixView<const double> points) const;

 private:
  hwy::AlignedFreeUniquePtr<double[]> values_;
};

}  // namespace gridwalk
