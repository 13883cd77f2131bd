#pragma once

#include <cstdint>
#include <vector>

#include "experiments/toolkit/evaluation/problem.hpp"

namespace gridwalk {

/// Turns what a model gives into a forecast of the problem's own classes, at their true rates.
struct Decoder {
  /// The training rows of each class, before balancing. It is empty in regression.
  std::vector<double> counts;
  bool is_rebalanced = false;

  /// The classes that the model knows, in its order: those that have training rows.
  std::vector<std::int32_t> present() const;

  /// The result has labels. Throws if a value is not finite.
  Forecast decode(Forecast forecast) const;
};

}  // namespace gridwalk
