#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/neural/tensor.hpp"
#include "kernels/neural/workers.hpp"

namespace gridwalk {

/// A network's weights, and for each the running mean and mean square of its gradient.
struct AdamState {
  std::vector<Tensor> weights;
  /// Both are empty before training.
  std::vector<Tensor> means;
  std::vector<Tensor> squares;
  std::uint64_t steps = 0;
  /// The steps since all rows last caught up, and how many of those each tensor's rows have made.
  std::uint64_t unsettled_steps = 0;
  std::vector<std::vector<std::uint32_t>> made;

  bool operator==(const AdamState&) const = default;
};

/// Adam (Kingma and Ba 2015) with PyTorch's default decay rates, and its epsilon of 1e-8.
///
/// A row that gets no gradient in a step still moves, by its momentum. That move is put off until
/// the row is needed, and all the missed steps are then made in one pass over its memory. So the
/// weights that leave a dead unit cost next to nothing, and the result is still plain Adam's.
/// Threads may work on different rows at once.
class Adam {
 public:
  static constexpr double mean_decay = 0.9;
  static constexpr double square_decay = 0.999;

  /// What one step's update is made of: weight -= rate × mean / (√square + epsilon).
  struct Factors {
    float rate = 0;
    float epsilon = 0;
  };

  Adam(AdamState& state, double learning_rate, Workers& workers);

  /// Makes this step for one row of a tensor. The gradient is padded like a tensor's row.
  void update(std::size_t tensor, std::size_t row, std::span<const float> gradient);
  /// Makes the steps that a row has missed. Call it before reading a row that `update` may skip.
  void catch_up(std::size_t tensor, std::size_t row);

  void finish_step();
  /// Lets all rows catch up, between two steps. Only then are all weights up to date.
  void settle(Workers& workers);

 private:
  /// Counted from 1.
  void begin_step(std::uint64_t number);

  AdamState& state_;
  double learning_rate_;
  /// Of each unsettled step, and of the one under way.
  std::vector<Factors> factors_;
};

}  // namespace gridwalk
