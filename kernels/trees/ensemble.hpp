#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/core/features.hpp"
#include "kernels/core/matrix.hpp"

namespace gridwalk {

/// A whole number that sorts as the given one does.
inline std::uint32_t order_key(float number) {
  const auto bits = std::bit_cast<std::uint32_t>(number + 0.0F);  // The sum turns −0 into 0.
  return bits >> 31U == 0 ? bits | 1U << 31U : ~bits;
}

/// Trees see a row as one key for each input: block by block, the level of each categorical
/// variable and then the order key of each number. So one test serves both kinds.
struct KeyRange {
  std::uint32_t low = 0;
  std::uint32_t span = 0;

  bool holds(std::uint32_t key) const { return key - low <= span; }

  bool operator==(const KeyRange&) const = default;
};

struct Tree {
  /// A row goes on to the node `next` if the range holds its input, and else to the one after.
  /// A leaf holds every key and leads to itself; its `range.low` is its place among the leaves.
  struct Node {
    std::uint32_t input = 0;
    KeyRange range;
    std::uint32_t next = 0;

    bool operator==(const Node&) const = default;
  };

  /// The root comes first.
  std::vector<Node> nodes{Node{}};
  /// Leaf by leaf, what is added to `outputs` outputs from `first_output` on.
  std::vector<double> values;
  std::size_t first_output = 0;
  std::size_t outputs = 1;

  /// Gives a node two new children, and returns the first.
  std::uint32_t split(std::uint32_t node, std::uint32_t input, KeyRange range);
  /// Makes a node a leaf, and returns its values to fill in.
  std::span<double> close(std::uint32_t node);

  bool operator==(const Tree&) const = default;
};

/// A decision tree, a forest or boosted trees: the sum of a base and one leaf of each tree.
struct TreeEnsemble {
  std::vector<BlockLayout> layouts;
  std::vector<double> base;
  std::vector<Tree> trees;
  bool sums_log_odds = false;

  bool operator==(const TreeEnsemble&) const = default;
};

/// Rows × classes of probabilities or, in regression, rows × 1.
Matrix<double> predict(const TreeEnsemble& model, const Features& features, int threads = 1);

}  // namespace gridwalk
