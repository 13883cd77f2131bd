#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "kernels/core/features.hpp"
#include "kernels/core/random.hpp"
#include "kernels/neural/adam.hpp"
#include "kernels/neural/dense_layer.hpp"
#include "kernels/neural/level_layer.hpp"
#include "kernels/neural/tensor.hpp"
#include "kernels/neural/workers.hpp"

namespace gridwalk {

/// The rows of a batch that only predicts.
constexpr std::size_t prediction_batch = 512;

/// The weights that a pass reads: `tensors`, with two of them replaced by their folded forms.
struct FoldedWeights {
  std::span<const Tensor> tensors;
  const Tensor& levels;
  const Tensor& first_bias;
};

/// What only a pass in training has.
struct TrainingStep {
  Adam& adam;
  double dropout = 0;
  const Random& random;  ///< keyed by the layer, it draws that layer's dropout
};

/// One batch on its way through a multilayer perceptron.
struct MlpPass {
  LevelBatch levels;
  /// The input numbers, then what each layer gives.
  std::vector<Signals> signals;
  Tensor traces;

  /// Returns the outputs.
  FloatView forward(const FoldedWeights& weights, const Features& features,
                    std::span<const std::uint32_t> rows, Workers& workers,
                    const TrainingStep* step = nullptr);
};

/// Calls `body` with all rows in order, a `prediction_batch` at a time.
void for_each_batch(std::size_t rows,
                    const std::function<void(std::span<const std::uint32_t>)>& body);

/// Throws std::invalid_argument unless the blocks of `features` have these layouts.
void check_layouts(const Features& features, std::span<const BlockLayout> layouts);

}  // namespace gridwalk
