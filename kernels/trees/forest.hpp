#pragma once

#include <cstddef>
#include <cstdint>
#include <stop_token>

#include "kernels/core/features.hpp"
#include "kernels/trees/ensemble.hpp"

namespace gridwalk {

struct TreeOptions {
  std::size_t depth = 0;            ///< The most splits on the way to a leaf; 0 sets no limit.
  std::size_t least_leaf_rows = 1;  ///< Counted without their weights.
  std::uint64_t seed = 0;           ///< Settles ties, and draws a forest's rows and columns.
  int threads = 1;
};

struct ForestOptions {
  TreeOptions tree;
  std::size_t trees = 100;
  /// The share of the one-hot and number columns that each split tries. With 0, it is the square
  /// root of their count for classes and all of them for regression, as in scikit-learn.
  double column_share = 0;
  /// Whether each tree sees its own draw of the rows, with replacement.
  bool bootstrap = true;
};

/// How many columns each split tries under a `column_share`.
std::size_t tried_columns(std::size_t columns, std::size_t classes, double share);

/// CART (Breiman et al. 1984) with exact splits, by Gini impurity or squared error.
TreeEnsemble fit_tree(const Features& features, const Targets& targets, const TreeOptions& options,
                      const std::stop_token& stop = {});

/// The mean of such trees (Breiman 2001). The result does not depend on the number of threads.
TreeEnsemble fit_forest(const Features& features, const Targets& targets,
                        const ForestOptions& options, const std::stop_token& stop = {});

}  // namespace gridwalk
