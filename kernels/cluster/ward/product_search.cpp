#include <algorithm>
#include <numeric>

#include "kernels/cluster/blocks.hpp"
#include "kernels/cluster/ward/panels.hpp"
#include "kernels/cluster/ward/search.hpp"
#include "kernels/core/random.hpp"

namespace gridwalk {
namespace {

/// Screens the clusters by matrix products of rounded centres. Their error has a known bound, which
/// puts a floor under each cost; only the few lowest need an exact one.
class ProductSearch final : public NeighbourSearch {
 public:
  ProductSearch(const Clusters& clusters, const Workers& workers)
      : clusters_(clusters),
        workers_(workers),
        panels_(clusters, workers),
        heirs_(clusters.slots()),
        shortlists_(clusters.slots()) {
    std::iota(heirs_.begin(), heirs_.end(), 0);
  }

  std::size_t least_shared() const override { return 8; }

  void start_round() override { panels_.tidy(); }

  void find(std::span<const Slot> queries, std::span<Neighbour> found) override {
    Blocks{queries.size(), 16}.for_each(workers_.threads, [&](auto, auto begin, auto end) {
      for (std::size_t index = begin; index < end; ++index) {
        found[index] = recall(queries[index]);
      }
    });
    std::vector<Slot> unanswered;
    for (std::size_t index = 0; index < queries.size(); ++index) {
      if (found[index].slot == no_slot) {
        unanswered.push_back(queries[index]);
      }
    }
    const auto answers = search(unanswered);
    auto answer = answers.begin();
    for (Neighbour& neighbour : found) {
      neighbour = neighbour.slot == no_slot ? *answer++ : neighbour;
    }
  }

  void merged(Slot kept, Slot gone) override {
    heirs_[gone] = kept;
    shortlists_[kept] = {};
    shortlists_[gone] = {};
    panels_.merged(kept, gone);
  }

 private:
  static constexpr std::size_t most_grouped = 384;

  /// Lowers `nearest` to the cheapest on the list, or of the unions that those are now part of.
  /// Returns whether it is below the last floor.
  bool confirm(Slot query, const Shortlist& list, Neighbour& nearest) const {
    for (auto [floor, slot] : list.entries()) {
      if (floor > nearest.cost * panels_.cost_scale()) {
        return true;
      }
      while (heirs_[slot] != slot) {
        slot = heirs_[slot];
      }
      if (slot != nearest.slot) {
        nearest = std::min(nearest, clusters_.neighbour(query, slot));
      }
    }
    return false;
  }

  /// Answers from an earlier shortlist if it can. A union never costs less than the cheaper of its
  /// parts did, so the floors still hold.
  Neighbour recall(Slot query) const {
    Neighbour nearest;
    return confirm(query, shortlists_[query], nearest) ? nearest : Neighbour{};
  }

  std::vector<Neighbour> search(std::span<const Slot> queries) {
    if (queries.empty()) {
      return {};
    }
    // In a random order, a query soon meets a near panel, and can then pass over the far ones.
    std::vector<std::size_t> order(panels_.count());
    std::iota(order.begin(), order.end(), 0);
    Random(queries.front()).shuffle(order);

    // Products are fastest with many queries, so threads divide the panels before the queries.
    const auto evenly = [](std::size_t total, std::size_t parts) {
      return Blocks{total, (total + parts - 1) / parts};
    };
    const Blocks groups = evenly(queries.size(), Blocks{queries.size(), most_grouped}.count());
    const std::size_t threads = workers_.threads;
    const Blocks stripes = evenly(order.size(), threads / std::gcd(threads, groups.count()));
    std::vector lists(stripes.count(), std::vector<Shortlist>(queries.size()));
    Matrix<Neighbour> nearest(stripes.count(), queries.size());
    parallel_for(groups.count() * stripes.count(), workers_.threads, [&](std::size_t item) {
      const std::size_t stripe = item % stripes.count();
      const std::size_t group = item / stripes.count();
      search_panels(groups.part(group, queries), stripes.part(stripe, std::span(order)),
                    groups.part(group, std::span(lists[stripe])),
                    groups.part(group, nearest.row(stripe)));
    });

    std::vector<Neighbour> found(queries.size());
    for (std::size_t index = 0; index < queries.size(); ++index) {
      Shortlist& kept = shortlists_[queries[index]] = {};
      for (std::size_t stripe = 0; stripe < stripes.count(); ++stripe) {
        found[index] = std::min(found[index], nearest(stripe, index));
        kept.join(lists[stripe][index]);
      }
    }
    return found;
  }

  void search_panels(std::span<const Slot> queries, std::span<const std::size_t> panels,
                     std::span<Shortlist> lists, std::span<Neighbour> nearest) const {
    panels_.screen(panels, queries, lists);
    for (std::size_t index = 0; index < queries.size(); ++index) {
      confirm(queries[index], lists[index], nearest[index]);
    }
  }

  const Clusters& clusters_;
  const Workers& workers_;
  Panels panels_;
  std::vector<Slot> heirs_;  ///< the slot that each was merged into, or itself
  std::vector<Shortlist> shortlists_;
};

}  // namespace

std::unique_ptr<NeighbourSearch> make_product_search(const Clusters& clusters,
                                                     const Workers& workers) {
  return std::make_unique<ProductSearch>(clusters, workers);
}

}  // namespace gridwalk
