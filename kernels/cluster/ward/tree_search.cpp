#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <variant>

#include "kernels/cluster/blocks.hpp"
#include "kernels/cluster/ward/box_tree.hpp"
#include "kernels/cluster/ward/search.hpp"
#include "kernels/core/stop.hpp"

namespace gridwalk {
namespace {

using AnyBoxTree = std::variant<std::unique_ptr<BoxTree<float>>, std::unique_ptr<BoxTree<double>>>;

/// Whether squares times sizes fit in a float. Unions lie between their parts, so it stays true.
bool fits_floats(const Clusters& clusters) {
  double farthest = 0;
  for (Slot slot = 0; slot < clusters.slots(); ++slot) {
    double distance = 0;
    for (std::size_t column = 0; column < clusters.columns(); ++column) {
      distance += std::abs(clusters.centre(slot, column) - clusters.centre(0, column));
    }
    farthest = std::max(farthest, distance);
  }
  return farthest < 1e12;
}

/// Whether single precision, measured from `origin`, tells neighbours apart in nearly every leaf.
/// Where it does not, the search stays right but must compare them all exactly.
bool floats_resolve(const Clusters& clusters, std::span<const Slot> slots,
                    std::span<const double> origin) {
  constexpr std::size_t most_blurred_leaves = 32;
  std::size_t blurred = 0;
  for (std::size_t position = 1; position < slots.size(); position += tree_fanout) {
    double length = 0;
    double gap = 0;
    for (std::size_t column = 0; column < origin.size(); ++column) {
      const double value = clusters.centre(slots[position], column, origin[column]);
      length = std::max(length, std::abs(value));
      gap += std::abs(value - clusters.centre(slots[position - 1], column, origin[column]));
    }
    blurred += gap < 1e-6 * length + 1e-12 ? 1 : 0;
  }
  return blurred <= most_blurred_leaves;
}

class TreeSearch final : public NeighbourSearch {
 public:
  TreeSearch(const Clusters& clusters, const Workers& workers)
      : clusters_(clusters),
        workers_(workers),
        fits_floats_(fits_floats(clusters)),
        slots_(clusters.slots()),
        positions_(slots_.size()) {
    std::iota(slots_.begin(), slots_.end(), 0);
    build();
  }

  std::size_t least_shared() const override { return 128; }
  std::uint32_t run_length() const override { return tree_fanout * tree_fanout; }

  /// Merges leave holes and swollen boxes, so the tree is built anew as the clusters thin out.
  void start_round() override {
    if (clusters_.count() > 0.6 * slots_.size()) {
      return;
    }
    tree_ = {};
    std::erase_if(slots_, [&](Slot slot) { return clusters_.size(slot) == 0; });
    Matrix<double> centres(slots_.size(), clusters_.columns());
    const Blocks blocks = Blocks::of_rows(centres.rows(), centres.columns());
    blocks.for_each(workers_.threads, [&](auto, std::size_t begin, std::size_t end) {
      for (std::size_t index = begin; index < end; ++index) {
        clusters_.prefetch(slots_[std::min(index + tree_fanout, end - 1)]);
        for (std::size_t column = 0; column < centres.columns(); ++column) {
          centres(index, column) = clusters_.centre(slots_[index], column);
        }
      }
    });
    std::vector<std::uint32_t> order(slots_.size());
    std::iota(order.begin(), order.end(), 0);
    spatial_order(centres, order, workers_);
    std::ranges::transform(order, order.begin(),
                           [&](std::uint32_t index) { return slots_[index]; });
    slots_ = std::move(order);
    build();
  }

  void find(std::span<const Slot> queries, std::span<Neighbour> found) override {
    Blocks{queries.size(), 128}.for_each(workers_.threads, [&](auto, auto begin, auto end) {
      throw_if_stopped(workers_.stop);
      std::vector<TreeCandidate> candidates;
      for (std::size_t first = begin; first < end; first += batch) {
        const std::size_t count = std::min(batch, end - first);
        find_batch(queries.subspan(first, count), found.subspan(first, count), candidates);
      }
    });
  }

  void prefetch(Slot slot) const override {
    if (const auto* tree = std::get_if<0>(&tree_)) {
      (*tree)->prefetch(positions_[slot]);
    }
  }

  void merged(Slot kept, Slot gone) override {
    std::visit(
        [&](auto& tree) {
          tree->move(positions_[kept], clusters_, kept);
          tree->remove(positions_[gone]);
        },
        tree_);
  }

 private:
  static constexpr std::size_t batch = BoxTree<float>::batch;

  void find_batch(std::span<const Slot> queries, std::span<Neighbour> found,
                  std::vector<TreeCandidate>& candidates) const {
    std::array<std::uint32_t, batch> positions{};
    for (std::size_t index = 0; index < queries.size(); ++index) {
      positions[index] = positions_[queries[index]];
      clusters_.prefetch(queries[index]);
      found[index] = {};
    }
    candidates.clear();
    std::visit(
        [&](auto& tree) { tree->candidates({positions.data(), queries.size()}, candidates); },
        tree_);
    for (const TreeCandidate& candidate : candidates) {
      clusters_.prefetch(slots_[candidate.position]);
    }
    for (const auto [query, position] : candidates) {
      found[query] = std::min(found[query], clusters_.neighbour(queries[query], slots_[position]));
    }
  }

  void build() {
    for (std::size_t position = 0; position < slots_.size(); ++position) {
      positions_[slots_[position]] = position;
    }
    const auto origin = typical_centre(clusters_, slots_);
    if (fits_floats_ && floats_resolve(clusters_, slots_, origin)) {
      tree_ = std::make_unique<BoxTree<float>>(clusters_, slots_, origin, workers_.threads);
    } else {
      tree_ = std::make_unique<BoxTree<double>>(
          clusters_, slots_, std::vector<double>(origin.size()), workers_.threads);
    }
  }

  const Clusters& clusters_;
  const Workers& workers_;
  bool fits_floats_;
  std::vector<Slot> slots_;               ///< by position in the tree
  std::vector<std::uint32_t> positions_;  ///< by slot
  AnyBoxTree tree_;
};

}  // namespace

std::unique_ptr<NeighbourSearch> make_tree_search(const Clusters& clusters,
                                                  const Workers& workers) {
  return std::make_unique<TreeSearch>(clusters, workers);
}

}  // namespace gridwalk
