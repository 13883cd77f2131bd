#include "kernels/neural/adam.hpp"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/neural/adam.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gridwalk::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void step_row(std::span<float> weights, float* means, float* squares, const float* gradient,
              Adam::Factors factors) {
  const hn::ScalableTag<float> d;
  const auto rate = hn::Set(d, factors.rate);
  const auto epsilon = hn::Set(d, factors.epsilon);
  for (std::size_t at = 0; at < weights.size(); at += hn::Lanes(d)) {
    const auto slope = hn::Load(d, gradient + at);
    const auto mean = hn::MulAdd(hn::Set(d, Adam::mean_decay), hn::Load(d, means + at),
                                 hn::Set(d, 1 - Adam::mean_decay) * slope);
    const auto square = hn::MulAdd(hn::Set(d, Adam::square_decay), hn::Load(d, squares + at),
                                   hn::Set(d, 1 - Adam::square_decay) * slope * slope);
    const auto move = mean / (hn::Sqrt(square) + epsilon);
    hn::Store(mean, d, means + at);
    hn::Store(square, d, squares + at);
    hn::Store(hn::NegMulAdd(rate, move, hn::Load(d, &weights[at])), d, &weights[at]);
  }
}

/// The same steps with a gradient of zero. The moments only decay, so one root serves them all.
void coast_row(std::span<float> weights, float* means, float* squares,
               std::span<const Adam::Factors> steps) {
  const hn::ScalableTag<float> d;
  const auto root_decay = hn::Set(d, std::sqrt(Adam::square_decay));
  for (std::size_t at = 0; at < weights.size(); at += hn::Lanes(d)) {
    auto weight = hn::Load(d, &weights[at]);
    auto mean = hn::Load(d, means + at);
    auto square = hn::Load(d, squares + at);
    auto root = hn::Sqrt(square);
    for (const Adam::Factors& factors : steps) {
      mean *= hn::Set(d, Adam::mean_decay);
      square *= hn::Set(d, Adam::square_decay);
      root *= root_decay;
      const auto move = mean / (root + hn::Set(d, factors.epsilon));
      weight = hn::NegMulAdd(hn::Set(d, factors.rate), move, weight);
    }
    hn::Store(mean, d, means + at);
    hn::Store(square, d, squares + at);
    hn::Store(weight, d, &weights[at]);
  }
}

}  // namespace
}  // namespace gridwalk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridwalk {
namespace {

HWY_EXPORT(step_row);
HWY_EXPORT(coast_row);

std::vector<Tensor> zeros_like(const std::vector<Tensor>& tensors, Workers& workers) {
  std::vector<Tensor> zeros;
  for (const Tensor& tensor : tensors) {
    Tensor& zero = zeros.emplace_back(tensor.rows(), tensor.columns());
    workers.for_each_row(zero, [&](std::size_t row) { std::ranges::fill(zero.row(row), 0.0F); });
  }
  return zeros;
}

}  // namespace

Adam::Adam(AdamState& state, double learning_rate, Workers& workers)
    : state_(state), learning_rate_(learning_rate) {
  if (state.steps == 0) {
    state.means = zeros_like(state.weights, workers);
    state.squares = zeros_like(state.weights, workers);
  }
  while (state.made.size() < state.weights.size()) {
    state.made.emplace_back(state.weights[state.made.size()].rows());
  }
  for (std::uint64_t done = state.steps - state.unsettled_steps; done <= state.steps; ++done) {
    begin_step(done + 1);
  }
}

void Adam::update(std::size_t tensor, std::size_t row, std::span<const float> gradient) {
  catch_up(tensor, row);
  HWY_DYNAMIC_DISPATCH(step_row)
  (state_.weights[tensor].row(row), state_.means[tensor].row(row).data(),
   state_.squares[tensor].row(row).data(), gradient.data(), factors_.back());
  ++state_.made[tensor][row];
}

void Adam::catch_up(std::size_t tensor, std::size_t row) {
  std::uint32_t& made = state_.made[tensor][row];
  const std::size_t finished = factors_.size() - 1;
  if (made < finished) {
    HWY_DYNAMIC_DISPATCH(coast_row)
    (state_.weights[tensor].row(row), state_.means[tensor].row(row).data(),
     state_.squares[tensor].row(row).data(), std::span(factors_).subspan(made, finished - made));
    made = finished;
  }
}

void Adam::finish_step() {
  ++state_.steps;
  ++state_.unsettled_steps;
  begin_step(state_.steps + 1);
}

void Adam::settle(Workers& workers) {
  for (std::size_t tensor = 0; tensor < state_.made.size(); ++tensor) {
    workers.for_each_row(state_.weights[tensor], [&](std::size_t row) {
      catch_up(tensor, row);
      state_.made[tensor][row] = 0;
    });
  }
  state_.unsettled_steps = 0;
  factors_.clear();
  begin_step(state_.steps + 1);
}

void Adam::begin_step(std::uint64_t number) {
  // Both moments start at zero; these shares undo that bias.
  const auto step = static_cast<double>(number);
  const double mean_share = 1 - std::pow(mean_decay, step);
  const double root_share = std::sqrt(1 - std::pow(square_decay, step));
  factors_.push_back({.rate = static_cast<float>(learning_rate_ * root_share / mean_share),
                      .epsilon = static_cast<float>(1e-8 * root_share)});
}

}  // namespace gridwalk
#endif
