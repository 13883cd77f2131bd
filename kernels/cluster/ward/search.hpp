#pragma once

#include <memory>
#include <span>

#include "kernels/cluster/ward/clusters.hpp"
#include "kernels/cluster/ward/workers.hpp"

namespace gridwalk {

/// Finds each cluster's cheapest partner. A search rules clusters out by bounds that allow for
/// rounding, and leaves the choice among the rest to Clusters::neighbour, so all searches agree.
class NeighbourSearch {
 public:
  virtual ~NeighbourSearch() = default;

  /// The number of queries from which it pays to share them among ranks.
  virtual std::size_t least_shared() const = 0;

  /// How many slots in a row go to one rank.
  virtual std::uint32_t run_length() const { return 1; }

  /// All ranks call it together, before each round of queries.
  virtual void start_round() {}

  /// Sets found[i] to the nearest neighbour of queries[i].
  virtual void find(std::span<const Slot> queries, std::span<Neighbour> found) = 0;

  /// A hint that the cluster is about to merge.
  virtual void prefetch(Slot /*slot*/) const {}

  /// Follows Clusters::merge.
  virtual void merged(Slot kept, Slot gone) = 0;
};

/// For few columns. The slots must be in `spatial_order`.
std::unique_ptr<NeighbourSearch> make_tree_search(const Clusters& clusters, const Workers& workers);

/// For many columns.
std::unique_ptr<NeighbourSearch> make_product_search(const Clusters& clusters,
                                                     const Workers& workers);

}  // namespace gridwalk
