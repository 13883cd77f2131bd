#pragma once

#include <cstddef>
#include <optional>
#include <stop_token>
#include <vector>

#include "kernels/core/features.hpp"
#include "kernels/core/matrix.hpp"
#include "kernels/neural/head.hpp"
#include "kernels/neural/tensor.hpp"
#include "kernels/neural/training.hpp"

namespace gridwalk {

struct MlpOptions {
  /// The ReLU units of each hidden layer.
  std::vector<std::size_t> widths;
  /// The chance that training leaves out a hidden unit for a row.
  double dropout = 0;
  TrainingOptions training;
};

/// Where a network's tensors stand in its list of weights. Layer 0 is the first hidden one, and
/// the last gives the outputs. Weights have a row for each input, and a bias is one row.
struct MlpTensors {
  /// Layer 0's weights for the levels of all blocks; `weights(0)` has those for their numbers.
  static constexpr std::size_t levels = 0;
  static constexpr std::size_t weights(std::size_t layer) { return 1 + 2 * layer; }
  static constexpr std::size_t bias(std::size_t layer) { return 2 + 2 * layer; }
  static constexpr std::size_t layers(std::size_t tensors) { return tensors / 2; }
};

/// A trained multilayer perceptron.
struct Mlp {
  std::vector<BlockLayout> layouts;
  /// In the order of `MlpTensors`, with the levels and the first bias folded (level_layer.hpp).
  std::vector<Tensor> weights;
  Head head;

  bool operator==(const Mlp&) const = default;
};

struct MlpFit {
  Mlp model;
  std::vector<EpochLoss> epochs;
  std::size_t best_epoch = 0;  ///< whose weights the model has, counted from 1
};

struct LabelledRows {
  const Features& features;
  const Targets& targets;
};

/// The state that `fit_mlp` starts from.
TrainingState untrained_mlp(const LabelledRows& training, const MlpOptions& options);

/// Minimises the weighted mean loss. `start` is a state that the epoch hook saw in a fit with the
/// same arguments. Throws `Diverged`, `Stopped`, or std::invalid_argument.
MlpFit fit_mlp(const LabelledRows& training, const std::optional<LabelledRows>& validation,
               const MlpOptions& options, std::optional<TrainingState> start = std::nullopt);

/// For each row, the chance of each class, or one number.
Matrix<double> predict(const Mlp& model, const Features& features, int threads = 1,
                       const std::stop_token& stop = {});

}  // namespace gridwalk
