#include "kernels/cluster/ward/box_tree.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <new>
#include <utility>

#include "kernels/cluster/blocks.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cluster/ward/box_tree.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gridwalk::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// One query. It starts in its own leaf and climbs, and at each height takes in the siblings that
/// could hold something cheaper. It descends through them a whole level at a time, which leaves
/// the processor almost no branch to mispredict.
template <class T>
class Query {
  using Index = hwy::MakeUnsigned<T>;
  using Tag = hn::CappedTag<T, tree_fanout>;
  using Vector = hn::Vec<Tag>;
  static constexpr Tag tag{};
  static constexpr hn::RebindToUnsigned<Tag> index_tag{};
  static constexpr std::size_t lanes = hn::MaxLanes(tag);
  static constexpr std::size_t parts = tree_fanout / lanes;
  static constexpr T infinity = std::numeric_limits<T>::infinity();

 public:
  /// Buffers that grow to the largest need and are used again.
  struct Scratch {
    std::vector<Index> nodes;
    std::vector<Index> children;
    std::vector<Index> leaves;
    std::vector<T> costs;  ///< 16 for each of `leaves`
  };

  Query(const BoxTree<T>& tree, std::size_t position, Scratch& scratch)
      : tree_(tree),
        scratch_(scratch),
        position_(position),
        columns_(tree.columns()),
        own_(tree.node(0, position / tree_fanout) + position % tree_fanout) {
    T norm = 0;
    for (std::size_t column = 0; column < columns_; ++column) {
      norm += coordinate(column) * coordinate(column);
    }
    // Rounding moves a centre by at most epsilon / 2 of its length. So the root of a cost is off by
    // that much for either centre, times the root of the size, plus a share of itself.
    constexpr T epsilon = std::numeric_limits<T>::epsilon();
    blur_ = 4 * epsilon * std::sqrt(norm / own_[0]) + 4 * std::sqrt(std::numeric_limits<T>::min());
    growth_ = 1 + static_cast<T>(1e-6) + (columns_ + 16) * epsilon;
  }

  void run(std::vector<std::uint32_t>& found) {
    Index own = position_ / tree_fanout;
    scan(&own, 1);
    for (std::size_t top = 1; top < tree_.height(); ++top) {
      const Index parent = own / tree_fanout;
      std::size_t count = open(top, &parent, 1, own);
      for (std::size_t level = top - 1; level > 0 && count > 0; --level) {
        std::swap(scratch_.nodes, scratch_.children);
        count = open(level, scratch_.nodes.data(), count, std::numeric_limits<Index>::max());
      }
      if (count > 0) {
        scan(scratch_.children.data(), count);
      }
      own = parent;
    }
    collect(found);
  }

 private:
  T coordinate(std::size_t column) const { return own_[(1 + column) * tree_fanout]; }

  static void make_room(auto& buffer, std::size_t size) {
    if (buffer.size() < size) {
      buffer.resize(2 * size);
    }
  }

  /// Lists the children, but for `skipped`, whose boxes are within the limit.
  HWY_INLINE std::size_t open(std::size_t level, const Index* nodes, std::size_t count,
                              Index skipped) {
    make_room(scratch_.children, count * tree_fanout);
    Index* children = scratch_.children.data();
    std::size_t opened = 0;
    const Vector limit = hn::Set(tag, limit_);
    const Vector own_inverse = hn::Set(tag, own_[0]);
    for (std::size_t index = 0; index < count; ++index) {
      const T* node = tree_.node(level, nodes[index]);
      Vector distances[parts];
      std::fill_n(distances, parts, hn::Zero(tag));
      for (std::size_t column = 0; column < columns_; ++column) {
        const Vector value = hn::Set(tag, coordinate(column));
        const T* low = node + (1 + 2 * column) * tree_fanout;
        for (std::size_t part = 0; part < parts; ++part) {
          const Vector inside = hn::Min(hn::Max(value, hn::Load(tag, low + part * lanes)),
                                        hn::Load(tag, low + tree_fanout + part * lanes));
          const Vector gap = hn::Sub(value, inside);
          distances[part] = hn::MulAdd(gap, gap, distances[part]);
        }
      }
      for (std::size_t part = 0; part < parts; ++part) {
        const Vector inverses = hn::Add(own_inverse, hn::Load(tag, node + part * lanes));
        const auto near = hn::Lt(distances[part], hn::Mul(limit, inverses));
        const auto numbers = numbers_from(nodes[index] * tree_fanout + part * lanes);
        const auto wanted =
            hn::AndNot(hn::Eq(numbers, hn::Set(index_tag, skipped)), hn::RebindMask(index_tag, near));
        hn::StoreU(hn::Compress(numbers, wanted), index_tag, children + opened);
        opened += hn::CountTrue(index_tag, wanted);
      }
    }
    return opened;
  }

  /// Notes the costs in these leaves, and tightens the limit to what the least of them allows.
  HWY_INLINE void scan(const Index* leaves, std::size_t count) {
    make_room(scratch_.leaves, scanned_ + count);
    make_room(scratch_.costs, (scanned_ + count) * tree_fanout);
    Index* noted = scratch_.leaves.data() + scanned_;
    T* costs = scratch_.costs.data() + scanned_ * tree_fanout;
    const Vector own_inverse = hn::Set(tag, own_[0]);
    const auto self = hn::Set(index_tag, position_);
    Vector least = hn::Set(tag, infinity);
    for (std::size_t index = 0; index < count; ++index) {
      const T* leaf = tree_.node(0, leaves[index]);
      noted[index] = leaves[index];
      Vector distances[parts];
      std::fill_n(distances, parts, hn::Zero(tag));
      for (std::size_t column = 0; column < columns_; ++column) {
        const Vector value = hn::Set(tag, coordinate(column));
        for (std::size_t part = 0; part < parts; ++part) {
          const T* line = leaf + (1 + column) * tree_fanout + part * lanes;
          const Vector gap = hn::Sub(value, hn::Load(tag, line));
          distances[part] = hn::MulAdd(gap, gap, distances[part]);
        }
      }
      for (std::size_t part = 0; part < parts; ++part) {
        const Vector inverses = hn::Add(own_inverse, hn::Load(tag, leaf + part * lanes));
        Vector cost = hn::Div(distances[part], inverses);
        if (scanned_ == 0) {
          const auto numbers = numbers_from(leaves[index] * tree_fanout + part * lanes);
          cost = hn::IfThenElse(hn::RebindMask(tag, hn::Eq(numbers, self)), hn::Set(tag, infinity), cost);
        }
        hn::StoreU(cost, tag, costs + index * tree_fanout + part * lanes);
        least = hn::Min(least, cost);
      }
    }
    scanned_ += count;
    const T root = (std::sqrt(hn::GetLane(hn::MinOfLanes(tag, least))) + blur_) * growth_;
    limit_ = std::min(limit_, root * root);
  }

  HWY_INLINE void collect(std::vector<std::uint32_t>& found) const {
    found.clear();
    const Vector limit = hn::Set(tag, limit_);
    const T* costs = scratch_.costs.data();
    for (std::size_t first = 0; first < scanned_ * tree_fanout; first += lanes) {
      auto near = hn::Lt(hn::LoadU(tag, costs + first), limit);
      while (!hn::AllFalse(tag, near)) {
        const std::size_t lane = hn::FindKnownFirstTrue(tag, near);
        found.push_back(scratch_.leaves[first / tree_fanout] * tree_fanout + first % tree_fanout +
                        lane);
        near = hn::AndNot(hn::FirstN(tag, lane + 1), near);
      }
    }
  }

  static HWY_INLINE auto numbers_from(Index first) {
    return hn::Add(hn::Iota(index_tag, 0), hn::Set(index_tag, first));
  }

  const BoxTree<T>& tree_;
  Scratch& scratch_;
  Index position_;
  std::size_t columns_;
  const T* own_;
  T blur_;
  T growth_;
  T limit_ = infinity;  ///< the nearest cluster's rounded cost is below it
  std::size_t scanned_ = 0;
};

template <class T>
void find_candidates(const BoxTree<T>& tree, std::size_t position,
                     std::vector<std::uint32_t>& found) {
  thread_local typename Query<T>::Scratch scratch;
  Query<T>(tree, position, scratch).run(found);
}

void find_in_floats(const BoxTree<float>& tree, std::size_t position,
                    std::vector<std::uint32_t>& found) {
  find_candidates(tree, position, found);
}

void find_in_doubles(const BoxTree<double>& tree, std::size_t position,
                     std::vector<std::uint32_t>& found) {
  find_candidates(tree, position, found);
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
void BoxTree<T>::candidates(std::size_t position, std::vector<std::uint32_t>& found) const {
  if constexpr (std::is_same_v<T, float>) {
    HWY_DYNAMIC_DISPATCH(find_in_floats)(*this, position, found);
  } else {
    HWY_DYNAMIC_DISPATCH(find_in_doubles)(*this, position, found);
  }
}

template class BoxTree<float>;
template class BoxTree<double>;

}  // namespace gridwalk
#endif
