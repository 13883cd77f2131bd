#pragma once

#include <cstddef>
#include <span>

#include "kernels/neural/forecaster.hpp"
#include "kernels/neural/tensor.hpp"

// With no gradient to take, a recurrent layer runs with a column for each window. Vectors then lie
// along the windows, so no lane is idle whatever the number of units, and the units can go through
// a step in small groups, whose sums never leave the fastest cache.

namespace gridwalk {

/// A row for each sum, by group, gate and unit: its bias, and then its weights.
struct ColumnWeights {
  Tensor from_input;
  Tensor from_state;

  /// From a list of weights in the order of `ForecasterShape`.
  void pack(CellShape shape, std::span<const Tensor> weights);
};

class RecurrentColumns {
 public:
  /// The most at once. A tensor of this width has no padding.
  static constexpr std::size_t most_windows = 3 * line_floats;

  RecurrentColumns(CellShape shape, std::size_t signals);

  /// Reads one of the windows' `steps` inputs, and returns the output, with a row for each unit.
  /// Step 0 starts anew.
  ConstFloatView advance(const ColumnWeights& weights, const Windows& windows, std::size_t step,
                         std::size_t steps);

 private:
  CellShape shape_;
  /// These two start with a row of ones, for the biases.
  Tensor inputs_;
  Tensor outputs_;
  /// Each group's state in turn.
  Tensor states_;
  /// Of one group.
  Tensor input_sums_;
  Tensor state_sums_;
  Tensor memo_;
};

}  // namespace gridwalk
