#pragma once

#include <stop_token>

#include "kernels/cluster/linkage.hpp"
#include "kernels/core/matrix.hpp"
#include "kernels/core/team.hpp"

namespace gridwalk {

/// How neighbours are found. Both are exact.
enum class WardSearch {
  automatic,
  tree,     ///< a tree of bounding boxes, for few columns
  product,  ///< matrix products, for many
};

struct WardOptions {
  WardSearch search = WardSearch::automatic;
  int threads = 1;
  Team* team = nullptr;  ///< all its ranks pass the same rows, and all get the tree
  std::stop_token stop;
};

/// Exact hierarchical clustering by Ward's criterion (Ward 1963), in memory linear in the rows.
///
/// Each step merges the two clusters whose union adds least to the sum of squares,
///     cost = |centre a - centre b|² / (1 / size a + 1 / size b),   height = sqrt(2 cost).
/// Name each cluster by its first row. Of equally cheap pairs, the one with the lowest name goes
/// first, and then the one whose other name is lowest. The result does not depend on the number of
/// threads or ranks.
Linkage ward(const Matrix<double>& rows, const WardOptions& options = {});

}  // namespace gridwalk
