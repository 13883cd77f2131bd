#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "engine/search/family.hpp"
#include "engine/search/sampler.hpp"

namespace gridwalk {

/// The best attempts so far, in the order of NSGA-II (Deb, Pratap, Agarwal and Meyarivan 2002):
/// front by front, and within a front the least crowded first. With one objective that is the order
/// of the loss. Ties go to the newer, so that a search drifts across a plateau.
///
/// Pruned attempts stand behind complete ones, by the rung that they reached and their loss there.
/// Failed attempts, and those whose first objective is undefined, never enter.
class Elite {
 public:
  struct Member {
    std::size_t family = 0;
    Point point;
    /// The rung at which it was pruned, if it was.
    std::optional<std::int64_t> last_rung;
    std::vector<double> losses;
    /// How many members stand in earlier fronts.
    std::size_t rank = 0;
  };

  explicit Elite(std::size_t capacity) : capacity_(capacity) {}

  void add(const Attempt& attempt, std::size_t family, Point point);

  /// The first `count`, or as many as there are.
  std::span<const Member> best(std::size_t count) const;

  /// How many attempts have entered, those that have since dropped out included.
  std::size_t entered() const { return entered_; }

  bool has_several_objectives() const { return has_several_objectives_; }

 private:
  void sort_into_fronts();

  std::size_t capacity_;
  std::size_t entered_ = 0;
  bool has_several_objectives_ = false;
  std::vector<Member> members_;
};

}  // namespace gridwalk
