#include "kernels/neural/dense_layer.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "kernels/core/product.hpp"
#include "kernels/neural/activation.hpp"
#include "kernels/neural/row_sums.hpp"

namespace gridwalk {
namespace {

/// May work in place, since units rise.
void pack(std::span<const float> row, std::span<const std::uint32_t> units, float* packed) {
  for (const std::uint32_t unit : units) {
    *packed++ = row[unit];
  }
}

ConstFloatView copy_rows(ConstFloatView source, std::span<const std::uint32_t> rows, Tensor& room) {
  room.reshape(rows.size(), source.columns);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    std::ranges::copy(source.row(rows[index]), room.row(index).begin());
  }
  return room.view();
}

/// The weights from a stretch of the live inputs to the live outputs.
ConstFloatView live_weights(ConstFloatView weights, const Signals& inputs, Stretch stretch,
                            const Signals& outputs, Tensor& room) {
  const auto rows = std::span(inputs.units).subspan(stretch.first, stretch.count);
  if (outputs.all_live()) {
    return inputs.all_live() ? weights.row_range(stretch.first, stretch.count)
                             : copy_rows(weights, rows, room);
  }
  room.reshape(rows.size(), outputs.units.size());
  for (std::size_t index = 0; index < rows.size(); ++index) {
    pack(weights.row(rows[index]), outputs.units, room.row(index).data());
  }
  return room.view();
}

}  // namespace

void Signals::reset(std::size_t rows, std::size_t width) {
  values.reshape(rows, width);
  units.resize(width);
  std::iota(units.begin(), units.end(), 0);
}

void Signals::keep_live(std::span<const float> traces, Workers& workers) {
  const auto is_live = [](float trace) { return std::bit_cast<std::uint32_t>(trace) != 0; };
  const std::size_t count = std::ranges::count_if(traces, is_live);
  if (8 * count > 7 * traces.size()) {
    return;
  }
  // With no branch, as live and dead units alternate at random.
  std::size_t kept = 0;
  for (std::uint32_t unit = 0; unit < traces.size(); ++unit) {
    units[kept] = unit;
    kept += is_live(traces[unit]) ? 1 : 0;
  }
  units.resize(count);
  workers.for_each_row(
      values, [&](std::size_t row) { pack(values.row(row), units, values.row(row).data()); });
}

Unpacker::Unpacker(const Signals& signals, Tensor& room) : signals_(signals), room_(room) {
  room.reshape(1, signals.values.columns());
  std::ranges::fill(room.row(0), 0.0F);
}

std::span<const float> Unpacker::operator()(std::span<const float> packed) {
  if (signals_.all_live()) {
    return packed;
  }
  const std::span<float> row = room_.row(0);
  for (std::size_t index = 0; index < packed.size(); ++index) {
    row[signals_.units[index]] = packed[index];
  }
  return row;
}

void weigh_inputs(const Signals& inputs, ConstFloatView weights, FloatView sums, Scratch& scratch) {
  // For so few rows, copying the weights takes longer than reading them where they lie.
  if (sums.rows <= 4 || inputs.units.empty()) {
    for (std::size_t row = 0; row < sums.rows; ++row) {
      sum_scaled_rows(inputs.units, inputs.values.row(row).data(), weights, sums.row(row).data());
    }
    return;
  }
  multiply(inputs.live(),
           inputs.all_live() ? weights : copy_rows(weights, inputs.units, scratch.weights), sums);
}

void learn_dense_layer(const LearningLayer& layer, Signals& inputs, const Signals& slopes,
                       Adam& adam, Workers& workers) {
  workers.split(inputs.units.size(), panel_columns, [&](Stretch stretch, Scratch& scratch) {
    const FloatView values = inputs.live().column_range(stretch.first, stretch.count);
    Tensor& input_slopes = scratch.sums;
    if (layer.input_gain != 0) {
      input_slopes.reshape(values.rows, values.columns);
      multiply(slopes.live(), live_weights(layer.weights, inputs, stretch, slopes, scratch.weights),
               input_slopes.view(), {.transpose_right = true});
    }
    Tensor& gradient = scratch.weights;
    gradient.reshape(stretch.count, slopes.units.size());
    multiply(values, slopes.live(), gradient.view(), {.transpose_left = true});
    Unpacker unpack(slopes, scratch.row);
    for (std::size_t index = 0; index < stretch.count; ++index) {
      adam.update(layer.tensor, inputs.units[stretch.first + index], unpack(gradient.row(index)));
    }
    if (layer.input_gain != 0) {
      pass_slopes_back(input_slopes.view(), layer.input_gain, values);
    }
  });
}

}  // namespace gridwalk
