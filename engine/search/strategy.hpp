#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "engine/search/elite.hpp"
#include "engine/search/family.hpp"
#include "engine/search/sampler.hpp"

namespace gridwalk {

/// No strategy can draw on more of a family's attempts than this.
constexpr std::size_t largest_elite = 64;

/// How to search within one family.
class Strategy {
 public:
  virtual ~Strategy() = default;

  /// Hears of each point as soon as it is tried, long before its result.
  virtual void note(const Point& /*point*/) {}

  /// Settled points, of which the first untried one is taken. The family's elite is not empty.
  virtual std::vector<Point> candidates(const Elite& elite, Random& random) const = 0;
};

/// The family outlives the strategy.
using MakeStrategy = std::unique_ptr<Strategy> (*)(const Family&);

/// A learner that gives each family a strategy of its own, so that a model which needs tuning
/// improves while another leads. Families take turns with uniform draws at first. Then most trials
/// go to those that hold the best attempts, and none is starved.
std::unique_ptr<Learner> learn_by_family(const Spec& spec, const StudyDefinition& study,
                                         MakeStrategy make_strategy);

/// An index, with a chance in proportion to its weight.
std::size_t draw_index(std::span<const double> weights, Random& random);

}  // namespace gridwalk
