#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "kernels/cluster/ward/clusters.hpp"

namespace gridwalk {

/// The clusters that may be nearest to one query, and the next few, by bounds on their costs.
class Shortlist {
 public:
  struct Entry {
    float floor;  ///< the cost is at least this
    Slot slot;
  };

  /// Lowest floor first. No cluster that was left off costs less than the last floor.
  const std::vector<Entry>& entries() const { return entries_; }

  /// A cluster that surely costs more need not be offered.
  float limit() const { return limit_; }

  /// The cost is at most `ceiling`.
  void offer(Entry entry, float ceiling) {
    entries_.push_back(entry);
    std::size_t place = entries_.size() - 1;
    for (; place > 0 && entries_[place - 1].floor > entry.floor; --place) {
      entries_[place] = entries_[place - 1];
    }
    entries_[place] = entry;
    ceiling_ = std::min(ceiling_, ceiling);
    if (entries_.size() >= length) {
      // With a little to spare, for the rounding in tests against the limit.
      const float highest = std::max(entries_[length - 1].floor, ceiling_);
      limit_ = highest + 1e-6F * std::abs(highest);
      while (entries_.back().floor > limit_) {
        entries_.pop_back();
      }
    }
  }

  /// Takes in the list of the same query among other clusters, and keeps only the lowest few.
  void join(const Shortlist& other) {
    const std::size_t count = std::min(other.entries_.size(), length);
    entries_.insert(entries_.end(), other.entries_.begin(), other.entries_.begin() + count);
    std::ranges::sort(entries_, {}, &Entry::floor);
    entries_.resize(std::min(entries_.size(), length));
  }

 private:
  static constexpr std::size_t length = 12;

  std::vector<Entry> entries_;
  float limit_ = std::numeric_limits<float>::infinity();
  float ceiling_ = std::numeric_limits<float>::infinity();  ///< the lowest of any entry
};

}  // namespace gridwalk
