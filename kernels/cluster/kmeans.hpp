#pragma once

#include <cstdint>
#include <stop_token>

#include "kernels/cluster/rows.hpp"
#include "kernels/core/random.hpp"

namespace gridwalk {

struct KMeansOptions {
  int restarts = 10;
  int max_iterations = 300;
  /// A start ends when no row changes its cluster, or when the squares of the centres' moves add up
  /// to less than this share of a column's mean variance, as in scikit-learn.
  double tolerance = 1e-4;
  std::uint64_t seed = 1;
  int threads = 1;  ///< it does not change the result
  std::stop_token stop;
};

struct KMeans {
  /// Each row is labelled with its nearest centre.
  Partition partition;
  int iterations = 0;  ///< of the start that was kept
};

/// The start with the least inertia, out of `restarts` from k-means++. Throws
/// std::invalid_argument if fewer than k rows are distinct.
KMeans kmeans(const Matrix<double>& rows, std::size_t k, const KMeansOptions& options = {});

/// Lloyd's algorithm from the centres given. A cluster that falls empty takes the row that lies
/// farthest from its own centre.
KMeans kmeans_from(const Matrix<double>& rows, const Matrix<double>& centres,
                   const KMeansOptions& options = {});

/// Greedy k-means++ (Arthur and Vassilvitskii 2007): each next centre is the best of 2 + ln k rows,
/// drawn with chances in proportion to their squared distance from the centres so far.
Matrix<double> kmeans_plus_plus(const Matrix<double>& rows, std::size_t k, Random random,
                                int threads = 1, const std::stop_token& stop = {});

/// The index of each row's nearest centre; of equally near ones, the first.
Labels nearest_centres(const Matrix<double>& rows, const Matrix<double>& centres, int threads = 1);

}  // namespace gridwalk
