#include "kernels/neural/dense_layer.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "kernels/core/product.hpp"
#include "kernels/neural/activation.hpp"
#include "kernels/neural/row_sums.hpp"
#include "kernels/neural/sparse_product.hpp"

namespace gridwalk {
namespace {

/// An output layer has so few columns that most lanes of a vector along them would be idle.
bool is_narrow(ConstFloatView matrix) {
  return matrix.columns > 0 && matrix.columns <= 4;
}

/// Whether to multiply by the slopes' nonzero values alone, which costs a transposition.
bool pays_to_skip(ConstFloatView slopes) {
  return is_narrow(slopes) || (slopes.rows >= 128 && is_sparse(slopes));
}

ConstFloatView transposed(ConstFloatView source, Tensor& room) {
  room.reshape(source.columns, source.rows);
  const FloatView result = room.view();
  for (std::size_t first = 0; first < source.rows; first += line_floats) {
    const std::size_t end = std::min(source.rows, first + line_floats);
    for (std::size_t column = 0; column < source.columns; ++column) {
      for (std::size_t row = first; row < end; ++row) {
        result.row(column)[row] = source.row(row)[column];
      }
    }
  }
  return result;
}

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

/// result = slopes × weightsᵀ
void spread_slopes(ConstFloatView slopes, ConstFloatView weights, FloatView result, Tensor& room) {
  if (pays_to_skip(slopes)) {
    multiply_sparse(slopes, Left::plain, transposed(weights, room), result);
  } else {
    multiply(slopes, weights, result, {.transpose_right = true});
  }
}

/// valuesᵀ × slopes, in `scratch.weights`.
ConstFloatView weight_gradient(ConstFloatView values, ConstFloatView slopes, Scratch& scratch) {
  Tensor& gradient = scratch.weights;
  gradient.reshape(values.columns, slopes.columns);
  if (!is_narrow(slopes) && is_sparse(values)) {
    multiply_sparse(values, Left::transposed, slopes, gradient.view());
  } else if (pays_to_skip(slopes)) {
    scratch.transposed.reshape(slopes.columns, values.columns);
    multiply_sparse(slopes, Left::transposed, values, scratch.transposed.view());
    transposed(scratch.transposed.view(), gradient);
  } else {
    multiply(values, slopes, gradient.view(), {.transpose_left = true});
  }
  return gradient.view();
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
  const ConstFloatView live =
      inputs.all_live() ? weights : copy_rows(weights, inputs.units, scratch.weights);
  if (is_narrow(sums)) {
    const ConstFloatView columns = transposed(live, scratch.transposed);
    for (std::size_t column = 0; column < sums.columns; ++column) {
      multiply_column(inputs.live(), columns.row(column).data(), sums.column_range(column, 1));
    }
  } else if (is_sparse(inputs.live())) {
    multiply_sparse(inputs.live(), Left::plain, live, sums);
  } else {
    multiply(inputs.live(), live, sums);
  }
}

void learn_dense_layer(const LearningLayer& layer, Signals& inputs, const Signals& slopes,
                       Adam& adam, Workers& workers) {
  workers.split(inputs.units.size(), panel_columns, [&](Stretch stretch, Scratch& scratch) {
    const FloatView values = inputs.live().column_range(stretch.first, stretch.count);
    Tensor& input_slopes = scratch.sums;
    if (layer.input_gain != 0) {
      input_slopes.reshape(values.rows, values.columns);
      spread_slopes(slopes.live(),
                    live_weights(layer.weights, inputs, stretch, slopes, scratch.weights),
                    input_slopes.view(), scratch.transposed);
    }
    const ConstFloatView gradient = weight_gradient(values, slopes.live(), scratch);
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
