#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "kernels/cluster/blocks.hpp"
#include "kernels/cluster/ward/search.hpp"
#include "kernels/cluster/ward/tune.hpp"
#include "kernels/core/product.hpp"
#include "kernels/core/stop.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cluster/ward/product_search.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gridwalk::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Turns each -2 a·b into (|a|² + |b|² - 2 a·b) / (1 / size a + 1 / size b), and lists where that is
/// within the limit. The arrays must be readable, and `values` writable, for 16 places beyond.
std::size_t costs_within(std::span<float> values, const float* norms, const float* inverses,
                         float own_norm, float own_inverse, float limit, std::uint32_t* listed) {
  const hn::CappedTag<float, 16> tag;
  const hn::RebindToUnsigned<decltype(tag)> index_tag;
  std::size_t count = 0;
  for (std::size_t first = 0; first < values.size(); first += hn::Lanes(tag)) {
    const auto both = hn::Add(hn::Set(tag, own_norm), hn::LoadU(tag, norms + first));
    const auto distances = hn::Add(both, hn::LoadU(tag, &values[first]));
    const auto weights = hn::Add(hn::Set(tag, own_inverse), hn::LoadU(tag, inverses + first));
    auto near = hn::Le(distances, hn::Mul(hn::Set(tag, limit), weights));
    if (!hn::AllFalse(tag, near)) {
      near = hn::And(near, hn::FirstN(tag, values.size() - first));
      hn::StoreU(hn::Div(distances, weights), tag, &values[first]);
      count += hn::CompressStore(hn::Iota(index_tag, first), hn::RebindMask(index_tag, near),
                                 index_tag, listed + count);
    }
  }
  return count;
}

}  // namespace
}  // namespace gridwalk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridwalk {
namespace {

HWY_EXPORT(costs_within);

#define shortlist_length static_cast<std::size_t>(tune("LIST", 16))
#define queries_at_once static_cast<std::size_t>(tune("QUERIES", 384))
#define targets_at_once static_cast<std::size_t>(tune("TARGETS", 384))
constexpr std::size_t padding = 16;
/// More than all that underflow can take from a squared distance.
constexpr float underflow = 1e-30F;

struct Candidate {
  float floor;  ///< the scaled cost is at least this
  Slot slot;

  bool operator<(const Candidate& other) const { return floor < other.floor; }
};

/// The clusters with the lowest floors, in order. No cluster off a full list is below its last.
using Shortlist = std::vector<Candidate>;

void keep_lowest(Shortlist& list) {
  std::sort(list.begin(), list.end());
  list.resize(std::min(list.size(), shortlist_length));
  list.shrink_to_fit();
}

/// What one query has found among some of the clusters.
struct Findings {
  Shortlist list;
  float limit = std::numeric_limits<float>::infinity();    ///< higher floors are of no interest
  float ceiling = std::numeric_limits<float>::infinity();  ///< some cluster costs no more than this
  Neighbour nearest;

  /// Drops what can be neither the nearest nor on the shortlist.
  void prune() {
    if (list.size() >= 2 * shortlist_length) {
      const auto last = list.begin() + shortlist_length - 1;
      std::nth_element(list.begin(), last, list.end());
      // The factor covers the rounding in costs_within, which multiplies to compare.
      const float highest = std::max(last->floor, ceiling);
      limit = highest + 1e-6F * std::abs(highest);
      std::erase_if(list, [&](const Candidate& candidate) { return candidate.floor > limit; });
    }
  }
};

/// Compares a query with every cluster by single-precision matrix products. Their error has a known
/// bound, which gives a floor under each cost; only the few lowest need an exact one.
class ProductSearch final : public NeighbourSearch {
 public:
  ProductSearch(const Clusters& clusters, const Workers& workers)
      : clusters_(clusters),
        workers_(workers),
        // A sum of n products is off by at most n roundings (Higham 2002, section 3.1). The other
        // 32 cover the rounding of the centres, the norms and the last few operations.
        error_(std::expm1((clusters.columns() + 32) * 0x1p-24)),
        points_(clusters.slots(), clusters.columns()),
        norms_(clusters.slots() + padding),
        inverses_(clusters.slots() + padding, 1),
        slots_(clusters.slots()),
        shortlists_(clusters.slots()) {
    std::iota(slots_.begin(), slots_.end(), 0);
    positions_ = slots_;
    heirs_ = slots_;
    origin_ = typical_centre(clusters, slots_);
    const Blocks blocks = Blocks::of_rows(points_.rows(), points_.columns());
    std::vector<double> reaches(blocks.count());
    blocks.for_each(workers.threads, [&](std::size_t block, Slot begin, Slot end) {
      reaches[block] = reach(begin, end);
    });
    scale_ = std::ldexp(1.0, -std::ilogb(std::max(std::ranges::max(reaches), 1e-150)));
    blocks.for_each(workers.threads, [&](auto, Slot begin, Slot end) {
      for (Slot slot = begin; slot < end; ++slot) {
        store(slot);
      }
    });
  }

  std::size_t least_shared() const override { return 8; }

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
    const auto answers = compare_with_all(unanswered);
    auto answer = answers.begin();
    for (Neighbour& neighbour : found) {
      neighbour = neighbour.slot == no_slot ? *answer++ : neighbour;
    }
  }

  void merged(Slot kept, Slot gone) override {
    heirs_[gone] = kept;
    shortlists_[kept] = {};
    shortlists_[gone] = {};
    // The last cluster fills the hole, so that products run over no gaps.
    const std::size_t hole = positions_[gone];
    const std::size_t last = slots_.size() - 1;
    if (hole != last) {
      std::ranges::copy(points_.row(last), points_.row(hole).begin());
      norms_[hole] = norms_[last];
      inverses_[hole] = inverses_[last];
      slots_[hole] = slots_[last];
      positions_[slots_[hole]] = hole;
    }
    slots_.pop_back();
    store(kept);
  }

 private:
  /// How far from the origin any coordinate of these slots lies.
  double reach(Slot begin, Slot end) const {
    double farthest = 0;
    for (Slot slot = begin; slot < end; ++slot) {
      for (std::size_t column = 0; column < origin_.size(); ++column) {
        farthest = std::max(farthest, std::abs(clusters_.centre(slot, column, origin_[column])));
      }
    }
    return farthest;
  }

  void store(Slot slot) {
    const std::size_t position = positions_[slot];
    const auto point = points_.row(position);
    for (std::size_t column = 0; column < point.size(); ++column) {
      point[column] = scale_ * clusters_.centre(slot, column, origin_[column]);
    }
    const double norm = std::transform_reduce(point.begin(), point.end(), 0.0, std::plus(),
                                              [](double value) { return value * value; });
    norms_[position] = (1 - error_) * norm - underflow;
    inverses_[position] = 1.0F / clusters_.size(slot);
  }

  /// Lowers `nearest` to the cheapest of the candidates, or of the unions that they are now part
  /// of. Returns whether it is below the floor of the last.
  bool confirm(Slot query, const Shortlist& list, Neighbour& nearest) const {
    for (const Candidate& candidate : list) {
      if (candidate.floor > nearest.cost * scale_ * scale_) {
        return true;
      }
      Slot slot = candidate.slot;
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

  std::vector<Neighbour> compare_with_all(std::span<const Slot> queries) {
    if (queries.empty()) {
      return {};
    }
    // Products are fastest with many queries, so threads divide the clusters before the queries.
    const auto evenly = [](std::size_t total, std::size_t parts) {
      return Blocks{total, (total + parts - 1) / parts};
    };
    const Blocks groups = evenly(queries.size(), Blocks{queries.size(), queries_at_once}.count());
    const std::size_t threads = workers_.threads;
    const Blocks stripes = evenly(slots_.size(), threads / std::gcd(threads, groups.count()));
    Matrix<Findings> findings(stripes.count(), queries.size());
    parallel_for(groups.count() * stripes.count(), workers_.threads, [&](std::size_t item) {
      const std::size_t stripe = item % stripes.count();
      const std::size_t first = item / stripes.count() * groups.length;
      const std::size_t count = std::min(groups.length, queries.size() - first);
      compare(queries.subspan(first, count), stripe * stripes.length,
              std::min(slots_.size(), (stripe + 1) * stripes.length),
              findings.row(stripe).subspan(first, count));
    });

    std::vector<Neighbour> found(queries.size());
    for (std::size_t index = 0; index < queries.size(); ++index) {
      Shortlist list;
      for (std::size_t stripe = 0; stripe < stripes.count(); ++stripe) {
        const Findings& part = findings(stripe, index);
        found[index] = std::min(found[index], part.nearest);
        list.insert(list.end(), part.list.begin(), part.list.end());
      }
      keep_lowest(list);
      shortlists_[queries[index]] = std::move(list);
    }
    return found;
  }

  /// Compares the queries with the clusters at positions [begin, end).
  void compare(std::span<const Slot> queries, std::size_t begin, std::size_t end,
               std::span<Findings> findings) const {
    Matrix<float> asked(queries.size(), points_.columns());
    for (std::size_t index = 0; index < queries.size(); ++index) {
      std::ranges::copy(points_.row(positions_[queries[index]]), asked.row(index).begin());
    }
    Matrix<float> products(queries.size(), targets_at_once + padding);
    std::vector<std::uint32_t> listed(products.columns());
    for (std::size_t first = begin; first < end; first += targets_at_once) {
      throw_if_stopped(workers_.stop);
      const std::size_t count = std::min(targets_at_once, end - first);
      multiply(view(asked), view(points_).row_range(first, count),
               view(products).column_range(0, count), {.transpose_right = true, .scale = -2});
      for (std::size_t index = 0; index < queries.size(); ++index) {
        screen(positions_[queries[index]], first, products.row(index).first(count), listed,
               findings[index]);
      }
    }
    for (std::size_t index = 0; index < queries.size(); ++index) {
      Findings& found = findings[index];
      std::sort(found.list.begin(), found.list.end());
      confirm(queries[index], found.list, found.nearest);
      keep_lowest(found.list);
    }
  }

  /// Takes in one query's products with the clusters from position `first` on.
  void screen(std::size_t own, std::size_t first, std::span<float> products,
              std::span<std::uint32_t> listed, Findings& found) const {
    const std::size_t count = HWY_DYNAMIC_DISPATCH(costs_within)(
        products, &norms_[first], &inverses_[first], norms_[own], inverses_[own], found.limit,
        listed.data());
    for (const std::size_t index : listed.first(count)) {
      const std::size_t other = first + index;
      if (other != own) {
        found.list.push_back({products[index], slots_[other]});
        const float doubt = 2 * error_ / (1 - error_) * (norms_[own] + norms_[other]) + 8 * underflow;
        found.ceiling =
            std::min(found.ceiling, products[index] + doubt / (inverses_[own] + inverses_[other]));
      }
    }
    if (count > 0) {
      found.prune();
    }
  }

  const Clusters& clusters_;
  const Workers& workers_;
  float error_;  ///< of a squared distance, as a share of |a|² + |b|²
  std::vector<double> origin_;
  double scale_ = 1;  ///< a power of two that keeps squares in range

  // By position.
  Matrix<float> points_;
  std::vector<float> norms_;  ///< squared, less their share of the error
  std::vector<float> inverses_;
  std::vector<Slot> slots_;

  // By slot.
  std::vector<std::uint32_t> positions_;
  std::vector<Slot> heirs_;
  std::vector<Shortlist> shortlists_;
};

}  // namespace

std::unique_ptr<NeighbourSearch> make_product_search(const Clusters& clusters,
                                                     const Workers& workers) {
  return std::make_unique<ProductSearch>(clusters, workers);
}

}  // namespace gridwalk
#endif
