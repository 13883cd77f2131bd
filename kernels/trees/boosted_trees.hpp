#pragma once

#include <cstddef>
#include <cstdint>
#include <stop_token>

#include "kernels/core/features.hpp"
#include "kernels/trees/ensemble.hpp"

namespace gridwalk {

struct BoostingOptions {
  std::size_t trees = 100;  ///< Rounds; with three classes or more, each adds a tree a class.
  std::size_t depth = 3;    ///< 0 sets no limit.
  double learning_rate = 0.1;
  double l2 = 1;         ///< On the values of leaves.
  double row_share = 1;  ///< The share of rows that each round draws.
  std::uint64_t seed = 0;
  int threads = 1;
};

/// Gradient boosting by XGBoost's histogram method (Chen and Guestrin 2016), on the log loss or
/// the squared error, starting from the class rates or the mean. Throws std::runtime_error with
/// XGBoost's message if it refuses.
TreeEnsemble fit_boosted_trees(const Features& features, const Targets& targets,
                               const BoostingOptions& options, const std::stop_token& stop = {});

}  // namespace gridwalk
