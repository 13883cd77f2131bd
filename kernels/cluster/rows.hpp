#pragma once

#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "kernels/core/matrix.hpp"

namespace gridwalk {

/// The cluster of each row, from 0.
using Labels = std::vector<std::uint32_t>;

/// Beyond this, sums of squared differences could overflow.
inline constexpr double largest_clustered_value = 1e100;

/// Throws std::invalid_argument, naming the place, unless the rows can be clustered: there is at
/// least one row and one column, and every value is a number within `largest_clustered_value`.
void check_rows(const Matrix<double>& rows, int threads = 1);

/// Throws std::invalid_argument unless 1 <= k <= rows.
void check_cluster_count(std::size_t k, std::size_t rows);

inline double squared_distance(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0, std::plus(),
                               [](double x, double y) { return (x - y) * (x - y); });
}

Matrix<double> select_rows(const Matrix<double>& rows, std::span<const std::uint32_t> indices);

/// Rows divided into clusters. Clusters are numbered by the mean of their centre, lowest first.
struct Partition {
  Labels labels;
  Matrix<double> centres;
  std::vector<std::size_t> sizes;
  double inertia = 0;  ///< the sum of squared distances from each row to its centre
};

/// The mean of the rows of each label in [0, k), none of which may be unused.
Matrix<double> cluster_means(const Matrix<double>& rows, const Labels& labels, std::size_t k,
                             int threads = 1);

/// Measures the clusters and gives them their stable numbers.
Partition make_partition(const Matrix<double>& rows, Labels labels, const Matrix<double>& centres,
                         int threads = 1);

}  // namespace gridwalk
