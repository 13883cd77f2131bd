#pragma once

#include <vector>

#include "kernels/cluster/ward/search.hpp"

namespace gridwalk {

/// A merge of two clusters, each named by its first row. Joins compare in the order in which the
/// textbook algorithm would make them.
struct Join {
  double cost;
  std::uint32_t low;
  std::uint32_t high;

  bool operator<(const Join& other) const {
    const auto names = [](const Join& join) {
      return (std::uint64_t{join.low} << 32U) | join.high;
    };
    return cost != other.cost ? cost < other.cost : names(*this) < names(other);
  }
};

/// Merges the clusters into one, and appends the joins, in no particular order. Each compares
/// greater than those that made its parts.
void merge_all(Clusters& clusters, NeighbourSearch& search, const Workers& workers,
               std::vector<Join>& joins);

}  // namespace gridwalk
