#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "kernels/neural/cells.hpp"
#include "kernels/neural/small_product.hpp"
#include "kernels/neural/tensor.hpp"

namespace gridwalk {

struct RecurrentWeights {
  /// From the input, its bias, from the state, and its bias.
  std::span<const Tensor, 4> tensors;
  const PackedFactor& from_state;
  const PackedFactor& to_state;  ///< the same, transposed
};

/// Takes a few windows through all their steps, and back. It keeps its memory between calls.
class RecurrentLayer {
 public:
  /// Gets a step and the slopes of the loss in its output.
  using Visit = std::function<void(std::size_t, FloatView)>;

  RecurrentLayer(CellShape shape, std::size_t signals, std::size_t steps)
      : shape_(shape), signals_(signals), steps_(steps) {}

  /// Starts on new windows. The caller fills the result: all windows' rows for each step in turn.
  FloatView inputs(std::size_t windows);

  void forward(const RecurrentWeights& weights);
  ConstFloatView output(std::size_t step) const;

  void clear_gradient();
  /// Adds to the gradient. `add_slopes` is called for each step, from the last.
  void backward(const RecurrentWeights& weights, const Visit& add_slopes);
  /// Moves the gradient into tensors like those of the weights.
  void take_gradient(std::span<Tensor, 4> gradient);

 private:
  void add_to_gradient(Stretch steps);

  CellShape shape_;
  std::size_t signals_;
  std::size_t steps_;
  std::size_t windows_ = 0;
  /// A last column of ones gives the biases their gradient.
  Tensor inputs_;
  Tensor input_sums_;
  Tensor state_sums_;
  /// Before the first step, and after each.
  Tensor states_;
  Tensor memos_;
  Tensor state_slopes_;
  /// Of the few steps that have not yet been added to the gradient.
  Tensor slopes_;
  Tensor input_gradient_;
  Tensor state_gradient_;
};

}  // namespace gridwalk
