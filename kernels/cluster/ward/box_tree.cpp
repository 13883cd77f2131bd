#include "kernels/cluster/ward/box_tree.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <new>
#include <utility>

#include "kernels/cluster/blocks.hpp"
#include "kernels/cluster/marked.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cluster/ward/box_tree.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gridwalk::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Buffers that grow to the largest need and are used again. A visit is a node and a query in one
/// number: node × batch + query.
template <class T>
struct Scratch {
  std::vector<T> points;
  std::vector<hwy::MakeUnsigned<T>> visits;
  std::vector<hwy::MakeUnsigned<T>> next_visits;
  std::vector<std::uint16_t> marks;  ///< for each visit
  std::vector<hwy::MakeUnsigned<T>> hits;
};

template <class Buffer>
void make_room(Buffer& buffer, std::size_t size) {
  if (buffer.size() < size) {
    buffer.resize(2 * size);
  }
}

/// A batch of queries. Each starts in its own leaf and climbs, and at each height takes in the
/// siblings that could hold something cheaper. The whole batch descends through them a level at a
/// time, in long loops that leave the processor almost no branch to mispredict.
///
/// `Columns` is the number of columns, or 0 if only the tree knows it.
template <class T, std::size_t Columns>
class Batch {
  using Index = hwy::MakeUnsigned<T>;
  using Tag = hn::CappedTag<T, tree_fanout>;
  using Vector = hn::Vec<Tag>;
  static constexpr Tag tag{};
  static constexpr hn::RebindToUnsigned<Tag> index_tag{};
  static constexpr std::size_t lanes = hn::MaxLanes(tag);
  static constexpr std::size_t parts = tree_fanout / lanes;
  static constexpr T infinity = std::numeric_limits<T>::infinity();
  static constexpr std::size_t most_queries = BoxTree<T>::batch;

 public:
  Batch(const BoxTree<T>& tree, std::span<const std::uint32_t> positions, Scratch<T>& scratch)
      : tree_(tree), positions_(positions), scratch_(scratch) {
    make_room(scratch.points, most_queries * (1 + columns()));
    for (std::size_t query = 0; query < positions.size(); ++query) {
      const T* stored =
          tree.node(0, positions[query] / tree_fanout) + positions[query] % tree_fanout;
      T* own = point(query);
      T norm = 0;
      own[0] = stored[0];
      for (std::size_t line = 1; line <= columns(); ++line) {
        own[line] = stored[line * tree_fanout];
        norm += own[line] * own[line];
      }
      // Rounding moves a centre by at most epsilon / 2 of its length. So the root of a cost is off
      // by that much for either centre, times the root of the size, plus a share of itself.
      blurs_[query] = 4 * std::numeric_limits<T>::epsilon() * std::sqrt(norm / own[0]) +
                      4 * std::sqrt(std::numeric_limits<T>::min());
      std::fill_n(least_[query], lanes, infinity);
      limits_[query] = infinity;
    }
  }

  void run(std::vector<TreeCandidate>& found) {
    for (std::size_t top = 0; top < tree_.height(); ++top) {
      std::size_t count = positions_.size();
      make_room(scratch_.visits, count);
      for (std::size_t query = 0; query < count; ++query) {
        scratch_.visits[query] = ancestor(query, top) * most_queries + query;
      }
      for (std::size_t level = top; level > 0; --level) {
        test<false>(level, count);
        // The child that holds the query has been searched already.
        for (std::size_t query = 0; level == top && query < count; ++query) {
          scratch_.marks[query] &= ~(1U << ancestor(query, level - 1) % tree_fanout);
        }
        count = descend(count);
      }
      test<true>(0, count);
      take_in(count);
    }
    collect(found);
  }

 private:
  std::size_t columns() const { return Columns > 0 ? Columns : tree_.columns(); }
  /// 1 / size, then the coordinates.
  T* point(std::size_t query) const { return scratch_.points.data() + query * (1 + columns()); }
  Index ancestor(std::size_t query, std::size_t level) const {
    return std::uint64_t{positions_[query]} >> (std::countr_zero(tree_fanout) * (level + 1));
  }

  /// The squared distances from a query to some children of a node: boxes, or a leaf's centres.
  template <bool Leaf>
  HWY_INLINE Vector distances(const T* lines, const T* own) const {
    Vector sum = hn::Zero(tag);
    for (std::size_t column = 0; column < columns(); ++column) {
      const Vector value = hn::Set(tag, own[1 + column]);
      const T* low = lines + (1 + (Leaf ? 1 : 2) * column) * tree_fanout;
      Vector nearest = hn::Load(tag, low);
      if constexpr (!Leaf) {
        nearest = hn::Min(hn::Max(value, nearest), hn::Load(tag, low + tree_fanout));
      }
      const Vector gap = hn::Sub(value, nearest);
      sum = hn::MulAdd(gap, gap, sum);
    }
    return sum;
  }

  /// Sets a bit for each child of each visit that is within the limit. Acting on the bits is left
  /// to another loop, so that nothing here waits for the visit before.
  template <bool Leaf>
  HWY_INLINE void test(std::size_t level, std::size_t count) {
    make_room(scratch_.marks, count);
    const Index* visits = scratch_.visits.data();
    std::uint16_t* marks = scratch_.marks.data();
    const T* nodes = tree_.node(level, 0);
    const T* points = point(0);
    for (std::size_t index = 0; index < count; ++index) {
      const std::size_t query = visits[index] % most_queries;
      const T* node =
          nodes + visits[index] / most_queries * tree_fanout * (1 + (Leaf ? 1 : 2) * columns());
      const T* own = points + query * (1 + columns());
      std::uint32_t bits = 0;
      for (std::size_t lane = 0; lane < tree_fanout; lane += lanes) {
        const Vector inverses = hn::Add(hn::Set(tag, own[0]), hn::Load(tag, node + lane));
        const Vector limit = hn::Mul(hn::Set(tag, limits_[query]), inverses);
        bits |= bits_of(hn::Lt(distances<Leaf>(node + lane, own), limit)) << lane;
      }
      marks[index] = bits;
    }
  }

  static HWY_INLINE std::uint32_t bits_of(hn::Mask<Tag> mask) {
    std::uint8_t bytes[8] = {};
    hn::StoreMaskBits(tag, mask, bytes);
    return bytes[0] | (std::uint32_t{bytes[1]} << 8U);
  }

  /// Goes down a level, to the children that were marked.
  HWY_INLINE std::size_t descend(std::size_t count) {
    make_room(scratch_.next_visits, count * tree_fanout + marked_slack);
    const Index* visits = scratch_.visits.data();
    const std::uint16_t* marks = scratch_.marks.data();
    Index* next = scratch_.next_visits.data();
    std::size_t opened = 0;
    for (std::size_t index = 0; index < count; ++index) {
      const Index query = visits[index] % most_queries;
      const Index first = (visits[index] - query) * tree_fanout + query;
      opened += list_marked<tree_fanout, most_queries>(
          reinterpret_cast<const std::uint8_t*>(&marks[index]), first, next + opened);
    }
    std::swap(scratch_.visits, scratch_.next_visits);
    return opened;
  }

  /// The costs from a query to some of the clusters in a leaf; infinite to itself.
  HWY_INLINE Vector costs(Index visit, std::size_t lane) const {
    const std::size_t query = visit % most_queries;
    const T* lines = tree_.node(0, visit / most_queries) + lane;
    const Index own_lane = positions_[query] - visit / most_queries * tree_fanout - lane;
    const auto self =
        hn::RebindMask(tag, hn::Eq(hn::Iota(index_tag, 0), hn::Set(index_tag, own_lane)));
    const Vector inverses = hn::Add(hn::Set(tag, point(query)[0]), hn::Load(tag, lines));
    return hn::IfThenElse(self, hn::Set(tag, infinity),
                          hn::Div(distances<true>(lines, point(query)), inverses));
  }

  /// Notes the leaves in which something was marked, and tightens the limits by them.
  HWY_INLINE void take_in(std::size_t count) {
    make_room(scratch_.hits, hits_ + count + 1);
    const Index* visits = scratch_.visits.data();
    const std::uint16_t* marks = scratch_.marks.data();
    Index* hits = scratch_.hits.data() + hits_;
    std::size_t noted = 0;
    for (std::size_t index = 0; index < count; ++index) {
      hits[noted] = visits[index];
      noted += marks[index] != 0 ? 1 : 0;
    }
    hits_ += noted;
    for (const Index visit : std::span(hits, noted)) {
      T* least = least_[visit % most_queries];
      Vector lower = hn::LoadU(tag, least);
      for (std::size_t lane = 0; lane < tree_fanout; lane += lanes) {
        lower = hn::Min(lower, costs(visit, lane));
      }
      hn::StoreU(lower, tag, least);
    }
    const T growth =
        1 + static_cast<T>(1e-6) + (columns() + 16) * std::numeric_limits<T>::epsilon();
    for (std::size_t query = 0; query < positions_.size(); ++query) {
      const Vector least = hn::MinOfLanes(tag, hn::LoadU(tag, least_[query]));
      const T root = (hn::GetLane(hn::Sqrt(least)) + blurs_[query]) * growth;
      limits_[query] = root * root;
    }
  }

  HWY_INLINE void collect(std::vector<TreeCandidate>& found) const {
    for (const Index visit : std::span(scratch_.hits).first(hits_)) {
      const std::uint32_t query = visit % most_queries;
      for (std::size_t lane = 0; lane < tree_fanout; lane += lanes) {
        auto near = hn::Lt(costs(visit, lane), hn::Set(tag, limits_[query]));
        while (!hn::AllFalse(tag, near)) {
          const std::size_t first = hn::FindKnownFirstTrue(tag, near);
          found.push_back({query, static_cast<std::uint32_t>(visit / most_queries * tree_fanout +
                                                             lane + first)});
          near = hn::AndNot(hn::FirstN(tag, first + 1), near);
        }
      }
    }
  }

  const BoxTree<T>& tree_;
  std::span<const std::uint32_t> positions_;
  Scratch<T>& scratch_;
  T blurs_[most_queries];
  T least_[most_queries][lanes];  ///< the lowest rounded cost so far, in each lane
  T limits_[most_queries];        ///< the nearest cluster's rounded cost is below it
  std::size_t hits_ = 0;
};

void find_in_floats(const BoxTree<float>& tree, std::span<const std::uint32_t> positions,
                    std::vector<TreeCandidate>& found) {
  thread_local Scratch<float> scratch;
  // Unrolling the loops for the days of a week saves a sixth of the time.
  if (tree.columns() == 7) {
    Batch<float, 7>(tree, positions, scratch).run(found);
  } else {
    Batch<float, 0>(tree, positions, scratch).run(found);
  }
}

void find_in_doubles(const BoxTree<double>& tree, std::span<const std::uint32_t> positions,
                     std::vector<TreeCandidate>& found) {
  thread_local Scratch<double> scratch;
  Batch<double, 0>(tree, positions, scratch).run(found);
}

}  // namespace
}  // namespace gridwalk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridwalk {

HWY_EXPORT(find_in_floats);
HWY_EXPORT(find_in_doubles);

template <class T>
BoxTree<T>::BoxTree(const Clusters& clusters, std::span<const Slot> slots,
                    std::vector<double> origin, int threads)
    : origin_(std::move(origin)) {
  std::size_t count = slots.size();  // of the entries on this level
  std::size_t below = 0;
  for (std::size_t level = 0; level == 0 || count > 1; ++level) {
    const std::size_t nodes = (count + tree_fanout - 1) / tree_fanout;
    levels_.push_back(hwy::AllocateAligned<T>(nodes * node_length(level)));
    if (!levels_.back()) {
      throw std::bad_alloc();
    }
    Blocks{nodes * tree_fanout, 2048}.for_each(threads, [&](auto, auto begin, auto end) {
      for (std::size_t child = begin; child < end; ++child) {
        if (child >= count) {
          clear(level, child);
        } else if (level == 0) {
          clusters.prefetch(slots[std::min(child + tree_fanout, count - 1)]);
          store(child, clusters, slots[child]);
        } else {
          enclose(level, child, std::min(tree_fanout, below - child * tree_fanout));
        }
      }
    });
    below = std::exchange(count, nodes);
  }
}

template <class T>
void BoxTree<T>::store(std::size_t position, const Clusters& clusters, Slot slot) {
  T* values = entry(0, position);
  values[0] = T{1} / clusters.size(slot);
  for (std::size_t column = 0; column < columns(); ++column) {
    values[(1 + column) * tree_fanout] = clusters.centre(slot, column, origin_[column]);
  }
}

template <class T>
void BoxTree<T>::enclose(std::size_t level, std::size_t child, std::size_t parts) {
  const auto line = [&](std::size_t index) {
    return std::span(node(level - 1, child) + index * tree_fanout, parts);
  };
  T* values = entry(level, child);
  values[0] = std::ranges::max(line(0));
  for (std::size_t column = 0; column < columns(); ++column) {
    const std::size_t low = 1 + 2 * column;
    values[low * tree_fanout] = std::ranges::min(line(level == 1 ? 1 + column : low));
    values[(low + 1) * tree_fanout] = std::ranges::max(line(level == 1 ? 1 + column : low + 1));
  }
}

/// An empty entry lies infinitely far away.
template <class T>
void BoxTree<T>::clear(std::size_t level, std::size_t child) {
  T* values = entry(level, child);
  values[0] = 1;
  for (std::size_t index = tree_fanout; index < node_length(level); index += tree_fanout) {
    values[index] = std::numeric_limits<T>::infinity();
  }
}

template <class T>
void BoxTree<T>::move(std::size_t position, const Clusters& clusters, Slot slot) {
  store(position, clusters, slot);
  const T* point = entry(0, position);
  bool grown = true;
  for (std::size_t level = 1; level < height() && grown; ++level) {
    position /= tree_fanout;
    T* box = entry(level, position);
    int outside = 0;
    for (std::size_t column = 0; column < columns(); ++column) {
      const T value = point[(1 + column) * tree_fanout];
      T& low = box[(1 + 2 * column) * tree_fanout];
      T& high = box[(2 + 2 * column) * tree_fanout];
      outside += static_cast<int>(value < low) + static_cast<int>(value > high);
      low = std::min(low, value);
      high = std::max(high, value);
    }
    grown = outside > 0;
  }
}

template <class T>
void BoxTree<T>::remove(std::size_t position) {
  entry(0, position)[tree_fanout] = std::numeric_limits<T>::infinity();
}

template <class T>
void BoxTree<T>::candidates(std::span<const std::uint32_t> positions,
                            std::vector<TreeCandidate>& found) const {
  if constexpr (std::is_same_v<T, float>) {
    HWY_DYNAMIC_DISPATCH(find_in_floats)(*this, positions, found);
  } else {
    HWY_DYNAMIC_DISPATCH(find_in_doubles)(*this, positions, found);
  }
}

template class BoxTree<float>;
template class BoxTree<double>;

}  // namespace gridwalk
#endif
