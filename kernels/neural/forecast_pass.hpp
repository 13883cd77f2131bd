#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "kernels/core/random.hpp"
#include "kernels/neural/forecaster.hpp"
#include "kernels/neural/recurrent_columns.hpp"
#include "kernels/neural/recurrent_layer.hpp"
#include "kernels/neural/small_product.hpp"

namespace gridwalk {

/// A forecaster's weights, with the copies that its products read. All threads share them.
struct PackedWeights {
  const ForecasterShape& shape;
  const std::vector<Tensor>& tensors;
  ColumnWeights for_columns;
  PackedFactor from_state;
  /// By the number of the tensor, for those that slopes go back through.
  std::vector<PackedFactor> transposed;

  /// Call the one that fits after the weights have changed.
  void pack_for_forecasts();
  void pack_for_learning(Workers& workers);
};

/// How one batch is learnt.
struct Lesson {
  double dropout = 0;
  const Random& random;
  /// The loss is this times the sum of squared errors.
  double scale = 1;
};

/// One thread's work on windows. It takes them a tile at a time, so that a tile's steps stay in
/// the cache.
class ForecastPass {
 public:
  explicit ForecastPass(const PackedWeights& weights);

  void forecast(const Windows& windows, FloatView forecasts);

  /// Returns the loss of part of a batch, which starts on a multiple of `line_floats`, and leaves
  /// its gradient in `gradient()`.
  double learn(const Windows& batch, Stretch part, const Lesson& lesson);
  /// In the order of the weights.
  std::vector<Tensor>& gradient() { return gradient_; }

 private:
  /// The windows at hand, and where they stand in their batch.
  struct Tile {
    Windows windows;
    std::size_t first = 0;
    const Lesson* lesson = nullptr;

    /// Makes the same draws for the same step and layer, however the batch is cut.
    void drop(FloatView values, std::size_t step, std::size_t layer) const;
  };

  void for_each_tile(const Windows& windows, Stretch part, const Lesson* lesson,
                     const auto& body) const;
  RecurrentWeights recurrent_weights() const;
  bool gives_output(std::size_t step) const;
  void gather(const Tile& tile);
  /// `in_columns` if the features have a column for each window.
  FloatView run_dense_layers(ConstFloatView features, bool in_columns, const Tile& tile,
                             std::size_t step);
  /// Returns the loss, and leaves the slopes in the features in `slopes_`, if anything needs them.
  double learn_dense_layers(const Tile& tile, std::size_t step);
  double learn_recurrent(const Tile& tile);

  const PackedWeights& weights_;
  const ForecasterShape& shape_;
  std::optional<RecurrentColumns> columns_;
  std::optional<RecurrentLayer> recurrent_;
  /// The features, then what each dense layer gives.
  std::vector<Tensor> values_;
  Tensor slopes_;
  Tensor traces_;
  std::vector<Tensor> gradient_;
};

}  // namespace gridwalk
