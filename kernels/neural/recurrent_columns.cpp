#include "kernels/neural/recurrent_columns.hpp"

#include <algorithm>

#include "kernels/neural/small_product.hpp"

namespace gridwalk {
namespace {

constexpr std::size_t width = RecurrentColumns::most_windows;
constexpr std::size_t group_units = 8;

void stand_up(CellShape shape, const Tensor& weights, const Tensor& bias, Tensor& result) {
  result.reshape(shape.sums(), 1 + weights.rows());
  std::size_t next = 0;
  for (std::size_t first = 0; first < shape.units; first += group_units) {
    const std::size_t count = std::min(group_units, shape.units - first);
    for (std::size_t sum = first; sum < shape.sums(); sum += shape.units, next += count) {
      for (std::size_t input = 0; input < result.columns(); ++input) {
        const std::span<const float> source = input == 0 ? bias.row(0) : weights.row(input - 1);
        for (std::size_t unit = 0; unit < count; ++unit) {
          result.row(next + unit)[input] = source[sum + unit];
        }
      }
    }
  }
}

Tensor filled(std::size_t floats, float value) {
  Tensor tensor(floats / width, width);
  std::fill_n(tensor.view().data, floats, value);
  return tensor;
}

FloatView as_one_row(Tensor& tensor) {
  return {tensor.view().data, 1, tensor.rows() * width};
}

/// To the cell, some units of all windows are the units of a single one.
CellShape as_one_window(Cell cell, std::size_t units) {
  return {cell, units * width};
}

}  // namespace

void ColumnWeights::pack(CellShape shape, std::span<const Tensor> weights) {
  stand_up(shape, weights[0], weights[1], from_input);
  stand_up(shape, weights[2], weights[3], from_state);
}

RecurrentColumns::RecurrentColumns(CellShape shape, std::size_t signals)
    : shape_(shape),
      inputs_(filled((1 + signals) * width, 1)),
      outputs_(filled((1 + shape.units) * width, 1)),
      states_(filled(as_one_window(shape.cell, shape.units).state(), 0)),
      input_sums_(filled(as_one_window(shape.cell, group_units).sums(), 0)),
      state_sums_(input_sums_),
      memo_(filled(as_one_window(shape.cell, group_units).memo(), 0)) {}

ConstFloatView RecurrentColumns::advance(const ColumnWeights& weights, const Windows& windows,
                                         std::size_t step, std::size_t steps) {
  const std::size_t count = windows.origins.size();
  for (std::size_t signal = 0; signal < windows.series.columns; ++signal) {
    std::ranges::transform(
        windows.origins, inputs_.row(1 + signal).begin(),
        [&](std::size_t origin) { return windows.series.row(origin - steps + step)[signal]; });
  }
  const FloatView states = as_one_row(states_);
  if (step == 0) {
    std::ranges::fill(states.row(0), 0.0F);
  }
  // The first state is zero, which leaves only the bias.
  const ConstFloatView outputs = outputs_.view().row_range(0, step == 0 ? 1 : 1 + shape_.units);
  const std::size_t gates = shape_.sums() / shape_.units;
  const std::size_t unit_state = as_one_window(shape_.cell, 1).state();
  for (std::size_t first = 0; first < shape_.units; first += group_units) {
    const std::size_t units = std::min(group_units, shape_.units - first);
    const auto weigh = [&](const Tensor& factors, ConstFloatView values, Tensor& sums) {
      multiply_small(
          factors.view().row_range(gates * first, gates * units).column_range(0, values.rows),
          values, sums.view().row_range(0, gates * units).column_range(0, count));
      return as_one_row(sums);
    };
    const FloatView state = states.column_range(first * unit_state, units * unit_state);
    step_forward(
        as_one_window(shape_.cell, units),
        {weigh(weights.from_input, inputs_.view(), input_sums_),
         weigh(weights.from_state, outputs, state_sums_), state, state, as_one_row(memo_)});
  }
  for (std::size_t first = 0; first < shape_.units; first += group_units) {
    std::copy_n(states.data + first * unit_state,
                std::min(group_units, shape_.units - first) * width,
                outputs_.row(1 + first).data());
  }
  return outputs_.view().row_range(1, shape_.units).column_range(0, count);
}

}  // namespace gridwalk
