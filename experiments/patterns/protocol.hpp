#pragma once

#include <span>

#include "engine/study/study.hpp"
#include "experiments/toolkit/clustering/data.hpp"

namespace gridwalk::patterns {

struct Protocol {
  std::size_t parts = 0;
  std::size_t sampled = 0;
  std::uint64_t seed = 1;
};

/// The paper's way round Ward on all weeks: deal them into random parts, and build a tree on each
/// of a few. At every k that both models ran, a part's cut is compared with k-means and the full
/// tree.
Table protocol_table(std::span<const Clustering> clusterings, const Protocol& protocol,
                     const Resources& resources);

}  // namespace gridwalk::patterns
