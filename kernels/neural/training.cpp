#include "kernels/neural/training.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <string>
#include <utility>

#include "kernels/core/stop.hpp"

namespace gridwalk {
namespace {

enum Stream : std::uint64_t { weight_stream, order_stream, step_stream };

[[noreturn]] void diverge(std::size_t epoch, const std::string& sign) {
  throw Diverged("the network diverged in epoch " + std::to_string(epoch) + ": " + sign +
                 "; try a lower learning_rate");
}

void check(const Network& network, const TrainingOptions& options) {
  if (network.training_rows() == 0) {
    throw std::invalid_argument("a network needs at least one training row");
  }
  if (options.batch_size == 0 || options.epochs == 0) {
    throw std::invalid_argument("batch_size and epochs must be at least 1");
  }
  if (!std::isfinite(options.learning_rate) || options.learning_rate <= 0) {
    throw std::invalid_argument("learning_rate must be a number above 0");
  }
}

void copy_weights(const std::vector<Tensor>& weights, std::vector<Tensor>& copies,
                  Workers& workers) {
  copies.resize(weights.size());
  for (std::size_t index = 0; index < weights.size(); ++index) {
    copies[index].reshape(weights[index].rows(), weights[index].columns());
    workers.for_each_row(weights[index], [&](std::size_t row) {
      std::ranges::copy(weights[index].row(row), copies[index].row(row).begin());
    });
  }
}

EpochLoss run_epoch(Network& network, TrainingState& state, Adam& adam,
                    const TrainingOptions& options, Workers& workers) {
  const std::size_t epoch = state.epochs.size() + 1;
  const auto order = epoch_order(network.training_rows(), options.seed, epoch - 1);
  while (state.rows_met < order.size()) {
    throw_if_stopped(options.stop);
    if (options.between_steps) {
      options.between_steps(state);
    }
    const auto left = std::span(order).subspan(state.rows_met);
    const auto batch = left.first(std::min(options.batch_size, left.size()));
    state.loss_sum +=
        network.learn(batch, step_random(options.seed, state.adam.steps), adam) * batch.size();
    if (!std::isfinite(state.loss_sum)) {
      diverge(epoch, "its training loss is no longer a finite number");
    }
    adam.finish_step();
    state.rows_met += batch.size();
  }
  adam.settle(workers);
  const EpochLoss loss{
      .training = std::exchange(state.loss_sum, 0) / std::exchange(state.rows_met, 0),
      .validation = network.validation_loss()};
  if (!std::isfinite(loss.validation.value_or(0))) {
    diverge(epoch, "its validation loss is no longer a finite number");
  }
  return loss;
}

/// No loss has seen the last step, nor the weights that leave dead units.
void check_finite(const std::vector<Tensor>& weights, std::size_t epoch, Workers& workers) {
  for (const Tensor& tensor : weights) {
    workers.for_each_row(tensor, [&](std::size_t row) {
      unsigned faults = 0;  // Counted with no early exit, so that the loop is vectorised.
      for (const float weight : tensor.row(row)) {
        faults += std::abs(weight) <= std::numeric_limits<float>::max() ? 0 : 1;
      }
      if (faults > 0) {
        diverge(epoch, "a weight is no longer a finite number");
      }
    });
  }
}

}  // namespace

Tensor initial_weights(std::size_t rows, std::size_t columns, std::size_t inputs,
                       const Random& random, Workers& workers) {
  Tensor weights(rows, columns);
  const auto unit = static_cast<float>(0x1p-31 / std::sqrt(std::max<std::size_t>(inputs, 1)));
  workers.for_each_row(weights, [&](std::size_t row) {
    Random stream = random.keyed(row);
    float* values = weights.row(row).data();
    // One draw gives two weights; an odd one out lands in the padding.
    for (std::size_t column = 0; column < columns; column += 2) {
      const std::uint64_t bits = stream.bits();
      values[column] = unit * static_cast<float>(static_cast<std::int32_t>(bits));
      values[column + 1] = unit * static_cast<float>(static_cast<std::int32_t>(bits >> 32U));
    }
  });
  return weights;
}

Random weight_random(std::uint64_t seed) {
  return Random(seed).keyed(weight_stream);
}

std::vector<std::uint32_t> epoch_order(std::size_t rows, std::uint64_t seed, std::size_t epoch) {
  std::vector<std::uint32_t> order(rows);
  std::iota(order.begin(), order.end(), 0);
  Random(seed).keyed(order_stream).keyed(epoch).shuffle(order);
  return order;
}

Random step_random(std::uint64_t seed, std::uint64_t step) {
  return Random(seed).keyed(step_stream).keyed(step);
}

std::vector<Tensor> train(Network& network, TrainingState& state, const TrainingOptions& options,
                          Workers& workers) {
  check(network, options);
  if (state.is_finished) {
    return std::move(state.adam.weights);
  }
  Adam adam(state.adam, options.learning_rate, workers);
  std::vector<EpochLoss>& epochs = state.epochs;
  const auto stops_early = [&] {
    return options.patience > 0 && !epochs.empty() && epochs.back().validation.has_value();
  };
  while (epochs.size() < options.epochs &&
         (!stops_early() || epochs.size() - state.best_epoch < options.patience)) {
    if (stops_early() && state.best_epoch == epochs.size() && state.rows_met == 0) {
      copy_weights(state.adam.weights, state.best_weights, workers);
    }
    epochs.push_back(run_epoch(network, state, adam, options, workers));
    if (!stops_early() || state.best_epoch == 0 ||
        epochs.back().validation < epochs[state.best_epoch - 1].validation) {
      state.best_epoch = epochs.size();
    }
    if (options.after_epoch && options.after_epoch(state) == AfterEpoch::finish) {
      break;
    }
  }
  // Adam's steps are bounded, so a loss can explode and still stay finite.
  if (epochs[state.best_epoch - 1].training > 1e6) {
    diverge(state.best_epoch, "its training loss is over a million");
  }
  auto& kept = state.best_epoch == epochs.size() ? state.adam.weights : state.best_weights;
  check_finite(kept, state.best_epoch, workers);
  state.adam = {.weights = std::move(kept)};
  state.best_weights.clear();
  state.is_finished = true;
  if (options.between_steps) {
    options.between_steps(state);
  }
  return std::move(state.adam.weights);
}

}  // namespace gridwalk
