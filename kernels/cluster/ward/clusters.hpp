#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "kernels/core/matrix.hpp"

namespace gridwalk {

/// Where a cluster is kept. A union takes over the slot of one of its parts.
using Slot = std::uint32_t;
inline constexpr Slot no_slot = std::numeric_limits<Slot>::max();

/// A cluster as another sees it. The lesser of two is the one to merge with.
struct Neighbour {
  double cost = std::numeric_limits<double>::infinity();
  std::uint32_t first_row = 0;
  Slot slot = no_slot;

  bool operator<(const Neighbour& other) const {
    return cost != other.cost ? cost < other.cost : first_row < other.first_row;
  }
};

/// The clusters of a Ward tree in the making, and the one place where their costs are exact.
///
/// A centre is kept as one member row plus an offset from it. Differences between centres are then
/// precise to the size of the clusters, however far from zero they lie.
class Clusters {
 public:
  /// Slot i starts as row `first_rows[i]`, which stands for `copies[first_rows[i]]` equal rows.
  Clusters(const Matrix<double>& rows, std::span<const std::uint32_t> first_rows,
           std::span<const std::uint32_t> copies, int threads);

  std::size_t slots() const { return members_.size(); }
  std::size_t count() const { return count_; }
  std::size_t columns() const { return centres_.columns() / 2; }

  /// 0 once the slot is given up.
  std::uint32_t size(Slot slot) const { return members_[slot].size; }
  std::uint32_t first_row(Slot slot) const { return members_[slot].first_row; }

  /// One coordinate of a centre, measured from `origin`.
  double centre(Slot slot, std::size_t column, double origin = 0) const {
    return (centres_(slot, column) - origin) + centres_(slot, columns() + column);
  }

  /// Starts to fetch what `neighbour` and `merge` will read of a cluster with few columns. GCC
  /// takes a function that only prefetches to do nothing, and drops the call unless it is inlined.
  [[gnu::always_inline]] void prefetch(Slot slot) const {
    __builtin_prefetch(&members_[slot]);
    __builtin_prefetch(&centres_(slot, 0));
    __builtin_prefetch(&centres_(slot, columns()));
    __builtin_prefetch(&centres_.row(slot).back());
  }

  /// The cost has the same bits in both directions.
  Neighbour neighbour(Slot from, Slot to) const;

  void merge(Slot kept, Slot gone);

 private:
  struct Members {
    std::uint32_t size;
    std::uint32_t first_row;
  };

  Matrix<double> centres_;  ///< the member row, then the offset
  std::vector<Members> members_;
  std::size_t count_;
};

/// The median of each column over a sample of the slots. Measured from it, centres lose least when
/// they are rounded to single precision, and no outlier can drag it away.
std::vector<double> typical_centre(const Clusters& clusters, std::span<const Slot> slots);

}  // namespace gridwalk
