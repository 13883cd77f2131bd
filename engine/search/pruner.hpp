#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/search/sampler.hpp"

namespace gridwalk {

/// Sets the bar that the next trial must clear on its first fold.
class Pruner {
 public:
  virtual ~Pruner() = default;

  /// Attempts come in the order in which they were suggested.
  virtual void observe(const Attempt& attempt) = 0;

  /// The rungs at which to score a trial, each with the worst loss that may go on.
  virtual RungLosses thresholds() const = 0;
};

struct PrunerKind {
  std::string name;
  /// Null for `none`.
  std::unique_ptr<Pruner> (*make)();
};

const std::vector<PrunerKind>& pruners();

/// Asynchronous successive halving (Li et al. 2020, "A system for massively parallel
/// hyperparameter tuning"): after 1, 3, 9 ... epochs, up to two thirds of the trials that got so
/// far stop, and fewer where that rung has not foretold how complete trials end. A trial goes on to
/// its other folds if its first is in the better half.
std::unique_ptr<Pruner> make_halving_pruner();

}  // namespace gridwalk
