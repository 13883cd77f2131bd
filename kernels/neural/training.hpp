#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <stop_token>
#include <vector>

#include "kernels/core/random.hpp"
#include "kernels/neural/adam.hpp"
#include "kernels/neural/tensor.hpp"
#include "kernels/neural/workers.hpp"

namespace gridwalk {

/// Mean losses: on the training rows as each batch met them, and on the validation rows after.
struct EpochLoss {
  double training = 0;
  std::optional<double> validation;

  bool operator==(const EpochLoss&) const = default;
};

/// All that training has done so far. Training on from a copy made by either hook gives the same
/// bits as never having stopped.
struct TrainingState {
  AdamState adam;
  std::vector<EpochLoss> epochs;
  /// The epoch whose weights are to be kept, counted from 1.
  std::size_t best_epoch = 0;
  /// Those weights, unless that epoch is the latest.
  std::vector<Tensor> best_weights;
  /// Of the epoch under way: the rows met so far, and the sum of their losses.
  std::size_t rows_met = 0;
  double loss_sum = 0;
  /// Training is over: `adam` holds the weights to keep, and no moments.
  bool is_finished = false;

  bool operator==(const TrainingState&) const = default;
};

enum class AfterEpoch { carry_on, finish };

struct TrainingOptions {
  double learning_rate = 1e-3;
  std::size_t batch_size = 256;
  std::size_t epochs = 200;  ///< the most
  /// Training ends after this many epochs with no new lowest validation loss, and goes back to
  /// the weights that had it. With 0, or no validation rows, the last epoch's weights are kept.
  std::size_t patience = 10;
  std::uint64_t seed = 0;
  int threads = 1;  ///< the last bits of the result can depend on it
  std::stop_token stop;
  /// For pruners.
  std::function<AfterEpoch(const TrainingState&)> after_epoch;
  /// For checkpoints: called before each step, and once the state is finished.
  std::function<void(const TrainingState&)> between_steps;
};

/// What the training loop needs of a network. Its weights live in the `TrainingState`, and its
/// targets are scaled so that a loss is about 1 or less before training.
class Network {
 public:
  virtual ~Network() = default;

  virtual std::size_t training_rows() const = 0;
  /// Passes the gradient of these rows' mean loss to `adam`, and returns that loss.
  virtual double learn(std::span<const std::uint32_t> rows, const Random& random, Adam& adam) = 0;
  /// Nothing if there are no validation rows.
  virtual std::optional<double> validation_loss() = 0;
};

class Diverged : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Weights uniform within ±1/√inputs, as PyTorch starts its linear and recurrent layers.
Tensor initial_weights(std::size_t rows, std::size_t columns, std::size_t inputs,
                       const Random& random, Workers& workers);

/// The stream for a network's initial weights.
Random weight_random(std::uint64_t seed);
/// The order in which an epoch, counted from 0, meets the rows.
std::vector<std::uint32_t> epoch_order(std::size_t rows, std::uint64_t seed, std::size_t epoch);
/// The stream that `learn` gets in a step, counted from 0 over all epochs.
Random step_random(std::uint64_t seed, std::uint64_t step);

/// Trains on from `state`, in shuffled batches of which the last may be short, and moves the
/// weights to keep out of it. Throws `Diverged` if a loss or a weight stops being finite, or the
/// kept epoch's training loss is over a million.
std::vector<Tensor> train(Network& network, TrainingState& state, const TrainingOptions& options,
                          Workers& workers);

}  // namespace gridwalk
