#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/features.hpp"
#include "kernels/core/matrix.hpp"
#include "kernels/core/random.hpp"
#include "kernels/neural/mlp.hpp"

namespace gridwalk::testing {

/// A matrix for each layer, with a row for each input and a last one for the bias.
using PlainWeights = std::vector<Matrix<double>>;

/// Tensors in the order of `MlpTensors`, with the first layer's rows in the order of `dense`.
PlainWeights plain_weights(const std::vector<Tensor>& tensors, const Features& features);

/// A multilayer perceptron as a textbook has it: dense, in double precision, a row at a time.
class PlainMlp {
 public:
  PlainMlp(const LabelledRows& training, double dropout);

  /// The mean loss of a batch, whose gradient is added to `gradient`.
  double loss(const PlainWeights& weights, std::span<const std::uint32_t> rows,
              const Random& random, PlainWeights& gradient) const;

  /// Adam, on the batches and dropout masks that `fit_mlp` uses. Returns each epoch's mean loss.
  std::vector<double> train(PlainWeights& weights, const TrainingOptions& options) const;

  Matrix<double> predict(const PlainWeights& weights, const Features& features) const;

 private:
  double row_loss(std::vector<double>& outputs, std::size_t row) const;

  Matrix<double> inputs_;
  const Targets& targets_;
  double dropout_;
  double mean_weight_ = 0;
  double centre_ = 0;
  double spread_ = 0;
};

PlainWeights zeros_like(const PlainWeights& weights);

}  // namespace gridwalk::testing
