#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <hwy/aligned_allocator.h>

#include "kernels/cluster/ward/clusters.hpp"
#include "kernels/cluster/ward/spatial_order.hpp"

namespace gridwalk {

struct TreeCandidate {
  std::uint32_t query;  ///< its place in the batch
  std::uint32_t position;
};

/// Rounded copies of the clusters' centres, in a tree of bounding boxes. A node holds 16 children
/// side by side, so that one vector operation serves them all. The tree is complete: the children
/// of node i are nodes 16 i to 16 i + 15 of the level below.
template <class T>
class BoxTree {
 public:
  /// No more than the fanout, so that a leaf's number and a query's fit in 32 bits together.
  static constexpr std::size_t batch = tree_fanout;

  /// `slots` are in spatial order; a cluster's position is its place among them.
  BoxTree(const Clusters& clusters, std::span<const Slot> slots, std::vector<double> origin,
          int threads);

  /// Gives a position its cluster's new centre. Boxes grow to hold it, and never shrink.
  void move(std::size_t position, const Clusters& clusters, Slot slot);
  void remove(std::size_t position);

  [[gnu::always_inline]] void prefetch(std::size_t position) const {
    for (std::size_t line = 0; line <= columns(); ++line) {
      __builtin_prefetch(node(0, position / tree_fanout) + line * tree_fanout);
    }
  }

  /// For each of up to `batch` positions, appends those that rounding leaves in doubt as its
  /// nearest neighbour. Mostly that is one.
  void candidates(std::span<const std::uint32_t> positions,
                  std::vector<TreeCandidate>& found) const;

  std::size_t columns() const { return origin_.size(); }
  std::size_t height() const { return levels_.size(); }

  /// Level 0 holds, 16 values to a line: 1 / size, then each coordinate. The levels above hold the
  /// greatest 1 / size in each child, then the low and high side of its box in each coordinate.
  const T* node(std::size_t level, std::size_t index) const {
    return levels_[level].get() + index * node_length(level);
  }

 private:
  std::size_t node_length(std::size_t level) const {
    return tree_fanout * (1 + (level == 0 ? 1 : 2) * columns());
  }
  /// The first of a child's values, which lie 16 apart.
  T* entry(std::size_t level, std::size_t child) {
    return levels_[level].get() + child / tree_fanout * node_length(level) + child % tree_fanout;
  }
  void store(std::size_t position, const Clusters& clusters, Slot slot);
  void enclose(std::size_t level, std::size_t child, std::size_t parts);
  void clear(std::size_t level, std::size_t child);

  std::vector<double> origin_;
  std::vector<hwy::AlignedFreeUniquePtr<T[]>> levels_;
};

}  // namespace gridwalk
