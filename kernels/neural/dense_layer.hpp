#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/neural/adam.hpp"
#include "kernels/neural/tensor.hpp"
#include "kernels/neural/workers.hpp"

// A layer's weights have a row for each input and a column for each output. A ReLU unit that is
// zero for a whole batch is dead in it: it adds nothing to any product, and gets no gradient. Most
// units of a wide network are, so the products here run on the live ones alone.

namespace gridwalk {

/// The most columns that a thread takes at once: enough that oneDNN's packing costs little, and
/// few enough that what it made is still in the cache for the next pass.
constexpr std::size_t panel_columns = 256;

/// What a layer's units give for each row of a batch. Backpropagation replaces these values by the
/// slopes of the loss in the units' sums.
struct Signals {
  /// As wide as the layer, with the live units packed into the first columns.
  Tensor values;
  /// The live units, rising.
  std::vector<std::uint32_t> units;

  /// Makes room for a batch, with all units live.
  void reset(std::size_t rows, std::size_t width);
  /// Packs the units whose trace from `rectify` is not zero, unless too few are dead to pay.
  void keep_live(std::span<const float> traces, Workers& workers);

  bool all_live() const { return units.size() == values.columns(); }
  FloatView live() { return values.view().column_range(0, units.size()); }
  ConstFloatView live() const { return values.view().column_range(0, units.size()); }
};

/// Turns rows with a value for each live unit into rows with a value, or zero, for every unit.
class Unpacker {
 public:
  Unpacker(const Signals& signals, Tensor& room);

  /// The result lasts until the next call.
  std::span<const float> operator()(std::span<const float> packed);

 private:
  const Signals& signals_;
  Tensor& room_;
};

/// sums = inputs × weights, for some columns of the weights.
void weigh_inputs(const Signals& inputs, ConstFloatView weights, FloatView sums, Scratch& scratch);

/// One layer's weights as training sees them.
struct LearningLayer {
  ConstFloatView weights;
  std::size_t tensor = 0;  ///< their number in the `AdamState`
  /// The factor by which dropout scaled the inputs, or 0 where inputs are data and need no slopes.
  float input_gain = 0;
};

/// Updates the weights by the gradient inputsᵀ × slopes, a few rows at a time, so that it never
/// leaves the cache. The inputs become their own slopes: slopes × weightsᵀ, where they were above
/// 0.
void learn_dense_layer(const LearningLayer& layer, Signals& inputs, const Signals& slopes,
                       Adam& adam, Workers& workers);

}  // namespace gridwalk
