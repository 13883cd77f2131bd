#include "kernels/neural/recurrent_layer.hpp"

#include <algorithm>
#include <utility>

#include "kernels/core/product.hpp"

namespace gridwalk {
namespace {

/// From here on the gradient's product is large enough for oneDNN's copying to pay.
constexpr std::size_t least_wide_units = 192;

void clear(FloatView values) {
  std::fill_n(values.data, values.rows * values.stride, 0.0F);
}

/// With room for the vector that starts at the last column.
FloatView roomy(Tensor& tensor, std::size_t rows, std::size_t columns) {
  tensor.reshape(rows, columns + line_floats);
  return tensor.view().column_range(0, columns);
}

}  // namespace

FloatView RecurrentLayer::inputs(std::size_t windows) {
  if (windows != windows_) {
    windows_ = windows;
    inputs_.reshape(steps_ * windows, signals_ + 1);
    for (std::size_t row = 0; row < inputs_.rows(); ++row) {
      inputs_.row(row).back() = 1;
    }
  }
  return inputs_.view().column_range(0, signals_);
}

void RecurrentLayer::forward(const RecurrentWeights& weights) {
  const FloatView input_sums = roomy(input_sums_, windows_, shape_.sums());
  const FloatView state_sums = roomy(state_sums_, windows_, shape_.sums());
  states_.reshape((steps_ + 1) * windows_, shape_.state());
  memos_.reshape(steps_ * windows_, shape_.memo());
  const auto at = [&](Tensor& tensor, std::size_t step) {
    return tensor.view().row_range(step * windows_, windows_);
  };
  clear(at(states_, 0));
  for (std::size_t step = 0; step < steps_; ++step) {
    const FloatView before = at(states_, step);
    const FloatView after = at(states_, step + 1);
    multiply_small(inputs_.view().row_range(step * windows_, windows_), weights.tensors[0].view(),
                   input_sums, {.addend = repeated(weights.tensors[1])});
    // The first state is zero, which leaves only the bias.
    weights.from_state.multiply(before.column_range(0, step == 0 ? 0 : shape_.units), state_sums,
                                repeated(weights.tensors[3]));
    step_forward(shape_, {input_sums, state_sums, before, after, at(memos_, step)});
  }
}

ConstFloatView RecurrentLayer::output(std::size_t step) const {
  return states_.view().row_range((step + 1) * windows_, windows_).column_range(0, shape_.units);
}

void RecurrentLayer::clear_gradient() {
  input_gradient_.reshape(signals_ + 1, shape_.slopes());
  state_gradient_.reshape(shape_.units, shape_.sums());
  clear(input_gradient_.view());
  clear(state_gradient_.view());
}

void RecurrentLayer::backward(const RecurrentWeights& weights, const Visit& add_slopes) {
  // The gradient takes several steps' slopes at once, while they are still in a cache.
  const std::size_t rows_at_once = shape_.units < least_wide_units ? 96 : 512;
  const std::size_t steps_at_once = std::clamp<std::size_t>(rows_at_once / windows_, 1, steps_);
  const FloatView slopes = roomy(slopes_, steps_at_once * windows_, shape_.slopes());
  state_slopes_.reshape(windows_, shape_.state());
  clear(state_slopes_.view());
  const FloatView output_slopes = state_slopes_.view().column_range(0, shape_.units);

  for (std::size_t step = steps_; step-- > 0;) {
    add_slopes(step, output_slopes);
    const FloatView own = slopes.row_range(step % steps_at_once * windows_, windows_);
    step_back(shape_,
              {states_.view().row_range(step * windows_, windows_),
               memos_.view().row_range(step * windows_, windows_), state_slopes_.view(), own});
    if (step > 0) {
      weights.to_state.multiply(own.column_range(0, shape_.sums()), output_slopes, output_slopes);
    }
    if (step % steps_at_once == 0) {
      add_to_gradient({step, std::min(steps_at_once, steps_ - step)});
    }
  }
}

void RecurrentLayer::add_to_gradient(Stretch steps) {
  const std::size_t first = steps.first * windows_;
  const std::size_t rows = steps.count * windows_;
  multiply_small(inputs_.view().row_range(first, rows), slopes_.view().row_range(0, rows),
                 input_gradient_.view(),
                 {.transpose_left = true, .addend = input_gradient_.view()});

  const std::size_t zeros = first == 0 ? windows_ : 0;
  const ConstFloatView outputs =
      states_.view().row_range(first + zeros, rows - zeros).column_range(0, shape_.units);
  const ConstFloatView slopes =
      slopes_.view().row_range(zeros, rows - zeros).column_range(0, shape_.sums());
  const FloatView gradient = state_gradient_.view();
  if (shape_.units < least_wide_units) {
    multiply_small(outputs, slopes, gradient, {.transpose_left = true, .addend = gradient});
  } else {
    multiply(outputs, slopes, gradient, {.transpose_left = true, .accumulate = true});
  }
}

void RecurrentLayer::take_gradient(std::span<Tensor, 4> gradient) {
  std::swap(gradient[2], state_gradient_);
  std::copy_n(input_gradient_.row(signals_).data(), shape_.sums(), gradient[3].row(0).data());
  // The last gate's slope in x stands last, in either cell.
  const std::size_t shared = shape_.sums() - shape_.units;
  for (std::size_t row = 0; row <= signals_; ++row) {
    const std::span<const float> source = input_gradient_.row(row);
    float* target = (row < signals_ ? gradient[0].row(row) : gradient[1].row(0)).data();
    std::ranges::copy(source.first(shared), target);
    std::ranges::copy(source.last(shape_.units), target + shared);
  }
}

}  // namespace gridwalk
