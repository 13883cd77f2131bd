#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "kernels/core/matrix.hpp"
#include "kernels/neural/cells.hpp"
#include "kernels/neural/tensor.hpp"
#include "kernels/neural/training.hpp"

namespace gridwalk {

/// Stretches of a series, read where they lie.
struct Windows {
  /// A row for each time, and a column for each signal.
  ConstFloatView series;
  /// For each window, the row of its first target. Its inputs are the rows just before.
  std::span<const std::uint32_t> origins;
};

/// A recurrent layer or none, then ReLU layers, then a linear one. With no recurrent layer, the
/// next one reads all of a window's inputs at once.
struct ForecasterShape {
  std::size_t signals = 1;
  std::size_t input_steps = 1;
  std::size_t output_steps = 1;
  std::optional<CellShape> recurrent;
  /// Each input step gives one output step, and they are equally many. Else the last gives all.
  bool many_to_many = false;
  std::vector<std::size_t> widths;

  /// What the first layer after the recurrent one reads, and what the last gives, each time.
  std::size_t features() const { return recurrent ? recurrent->units : input_steps * signals; }
  std::size_t outputs() const { return (many_to_many ? 1 : output_steps) * signals; }

  // Where the tensors stand in a list of weights. Each has a row for each input, and is followed
  // by its bias, which is one row. A recurrent layer's weights from the input come first.
  static constexpr std::size_t state_weights = 2;
  std::size_t dense_weights(std::size_t layer) const { return (recurrent ? 4 : 0) + 2 * layer; }
  std::size_t dense_layers() const { return widths.size() + 1; }
};

struct ForecastModel {
  ForecasterShape shape;
  std::vector<Tensor> weights;
};

struct ForecasterOptions {
  /// The chance that training leaves out the output of a recurrent or ReLU unit.
  double dropout = 0;
  TrainingOptions training;
};

struct ForecasterFit {
  ForecastModel model;
  std::vector<EpochLoss> epochs;
  std::size_t best_epoch = 0;  ///< whose weights the model has, counted from 1
};

/// Throws std::invalid_argument unless the shape is sound and the windows' inputs, and their
/// targets if asked, lie within the series.
void check_windows(const ForecasterShape& shape, const Windows& windows, bool with_targets);

/// The state that `fit_forecaster` starts from.
TrainingState untrained_forecaster(const ForecasterShape& shape, std::uint64_t seed);

/// Minimises the mean squared error, by backpropagation through time. `validation` may be empty.
/// Throws `Diverged`, `Stopped`, or std::invalid_argument.
ForecasterFit fit_forecaster(const ForecasterShape& shape, const Windows& training,
                             const Windows& validation, const ForecasterOptions& options,
                             std::optional<TrainingState> start = std::nullopt);

/// A row for each window: its output steps in order, each with all signals.
Matrix<float> forecast(const ForecastModel& model, const Windows& windows, int threads = 1,
                       const std::stop_token& stop = {});

}  // namespace gridwalk
