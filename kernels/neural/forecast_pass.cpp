#include "kernels/neural/forecast_pass.hpp"

#include <algorithm>

#include "kernels/neural/activation.hpp"

namespace gridwalk {
namespace {

std::size_t tile_windows(const ForecasterShape& shape, bool learning) {
  if (shape.recurrent && !learning) {
    return RecurrentColumns::most_windows;
  }
  // A wide layer's weights do not fit the cache, so more windows share each reading of them.
  return shape.recurrent && shape.recurrent->units <= 128 ? 32 : 128;
}

/// Replaces forecasts by the slopes of the loss in them, and returns the sum of squared errors.
double compare(FloatView forecasts, const Windows& windows, std::size_t first_step, float scale) {
  const ConstFloatView series = windows.series;
  double total = 0;
  for (std::size_t window = 0; window < forecasts.rows; ++window) {
    const std::span<float> row = forecasts.row(window);
    float squares = 0;
    for (std::size_t at = 0, time = windows.origins[window] + first_step; at < row.size(); ++time) {
      for (const float truth : series.row(time)) {
        const float error = row[at] - truth;
        squares += error * error;
        row[at++] = 2 * scale * error;
      }
    }
    total += squares;
  }
  return total;
}

void add_to(FloatView sums, ConstFloatView values) {
  for (std::size_t row = 0; row < sums.rows; ++row) {
    const std::span<float> cells = sums.row(row);
    std::transform(cells.begin(), cells.end(), values.row(row).data(), cells.begin(), std::plus());
  }
}

}  // namespace

void PackedWeights::pack_for_forecasts() {
  if (shape.recurrent) {
    for_columns.pack(*shape.recurrent, tensors);
  }
}

void PackedWeights::pack_for_learning(Workers& workers) {
  if (shape.recurrent) {
    from_state.pack(tensors[ForecasterShape::state_weights].view(), workers);
  }
  transposed.resize(tensors.size());
  // Only the first weights, which read the data, pass no slopes back.
  for (std::size_t tensor = 2; tensor < tensors.size(); tensor += 2) {
    transposed[tensor].pack_transposed(tensors[tensor].view(), workers);
  }
}

void ForecastPass::Tile::drop(FloatView values, std::size_t step, std::size_t layer) const {
  if (lesson == nullptr || lesson->dropout == 0) {
    return;
  }
  const Random random = lesson->random.keyed(step).keyed(layer);
  for (std::size_t row = 0; row < values.rows; row += line_floats) {
    drop_out(values.row_range(row, std::min(line_floats, values.rows - row)), 0, lesson->dropout,
             random.keyed(first + row));
  }
}

ForecastPass::ForecastPass(const PackedWeights& weights)
    : weights_(weights), shape_(weights.shape), values_(shape_.dense_layers() + 1) {
  if (shape_.recurrent) {
    columns_.emplace(*shape_.recurrent, shape_.signals);
    recurrent_.emplace(*shape_.recurrent, shape_.signals, shape_.input_steps);
  }
}

void ForecastPass::for_each_tile(const Windows& windows, Stretch part, const Lesson* lesson,
                                 const auto& body) const {
  const std::size_t most = tile_windows(shape_, lesson != nullptr);
  for (std::size_t first = part.first; first < part.end(); first += most) {
    const auto origins = windows.origins.subspan(first, std::min(most, part.end() - first));
    body(Tile{{windows.series, origins}, first, lesson});
  }
}

RecurrentWeights ForecastPass::recurrent_weights() const {
  return {std::span(weights_.tensors).first<4>(), weights_.from_state,
          weights_.transposed[ForecasterShape::state_weights]};
}

bool ForecastPass::gives_output(std::size_t step) const {
  return shape_.many_to_many || step + 1 == shape_.input_steps;
}

void ForecastPass::gather(const Tile& tile) {
  const auto& [series, origins] = tile.windows;
  values_[0].reshape(origins.size(), shape_.features());
  const FloatView inputs = recurrent_ ? recurrent_->inputs(origins.size()) : values_[0].view();
  const std::size_t step_stride = recurrent_ ? origins.size() * inputs.stride : shape_.signals;
  for (std::size_t window = 0; window < origins.size(); ++window) {
    for (std::size_t signal = 0; signal < shape_.signals; ++signal) {
      const float* source = &series.row(origins[window] - shape_.input_steps)[signal];
      float* target = &inputs.row(window)[signal];
      for (std::size_t step = 0; step < shape_.input_steps; ++step) {
        target[step * step_stride] = source[step * series.stride];
      }
    }
  }
}

FloatView ForecastPass::run_dense_layers(ConstFloatView features, bool in_columns, const Tile& tile,
                                         std::size_t step) {
  for (std::size_t layer = 0; layer < shape_.dense_layers(); ++layer) {
    const Tensor& weights = weights_.tensors[shape_.dense_weights(layer)];
    const Tensor& bias = weights_.tensors[shape_.dense_weights(layer) + 1];
    const bool hidden = layer + 1 < shape_.dense_layers();
    values_[layer + 1].reshape(tile.windows.origins.size(), weights.columns());
    const FloatView sums = values_[layer + 1].view();
    multiply_small(features, weights.view(), sums,
                   {.transpose_left = in_columns && layer == 0,
                    .addend = hidden ? ConstFloatView() : repeated(bias)});
    if (hidden) {
      traces_.reshape(1, sums.columns);
      rectify(sums, bias.row(0).data(), traces_.row(0).data());
      tile.drop(sums, step, layer + 1);
    }
    features = sums;
  }
  return values_.back().view();
}

void ForecastPass::forecast(const Windows& windows, FloatView forecasts) {
  for_each_tile(windows, {0, windows.origins.size()}, nullptr, [&](const Tile& tile) {
    const auto give_output = [&](std::size_t step, ConstFloatView features) {
      if (!gives_output(step)) {
        return;
      }
      const FloatView outputs = run_dense_layers(features, columns_.has_value(), tile, step);
      const std::size_t column = shape_.many_to_many ? step * shape_.signals : 0;
      for (std::size_t row = 0; row < outputs.rows; ++row) {
        std::ranges::copy(outputs.row(row), &forecasts.row(tile.first + row)[column]);
      }
    };
    const std::size_t steps = shape_.input_steps;
    if (columns_) {
      for (std::size_t step = 0; step < steps; ++step) {
        give_output(step, columns_->advance(weights_.for_columns, tile.windows, step, steps));
      }
    } else {
      gather(tile);
      give_output(steps - 1, values_[0].view());
    }
  });
}

double ForecastPass::learn_dense_layers(const Tile& tile, std::size_t step) {
  const Lesson& lesson = *tile.lesson;
  const double squares = compare(run_dense_layers(values_[0].view(), false, tile, step),
                                 tile.windows, shape_.many_to_many ? step : 0, lesson.scale);
  static constexpr float one = 1;
  const ConstFloatView ones{&one, values_[0].rows(), 1, 0};
  for (std::size_t layer = shape_.dense_layers(); layer-- > 0;) {
    const std::size_t tensor = shape_.dense_weights(layer);
    const FloatView inputs = values_[layer].view();
    const ConstFloatView slopes = values_[layer + 1].view();
    const auto add_gradient = [&](ConstFloatView factors, FloatView gradient) {
      multiply_small(factors, slopes, gradient, {.transpose_left = true, .addend = gradient});
    };
    add_gradient(inputs, gradient_[tensor].view());
    add_gradient(ones, gradient_[tensor + 1].view());
    if (tensor > 0) {
      slopes_.reshape(inputs.rows, inputs.columns);
      weights_.transposed[tensor].multiply(slopes, slopes_.view());
    }
    if (layer > 0) {
      pass_slopes_back(slopes_.view(), 1 / (1 - lesson.dropout), inputs);
    }
  }
  return lesson.scale * squares;
}

double ForecastPass::learn_recurrent(const Tile& tile) {
  double loss = 0;
  const auto add_slopes = [&](std::size_t step, FloatView slopes) {
    if (!gives_output(step)) {
      return;
    }
    const ConstFloatView output = recurrent_->output(step);
    for (std::size_t row = 0; row < output.rows; ++row) {
      std::ranges::copy(output.row(row), values_[0].row(row).data());
    }
    tile.drop(values_[0].view(), step, 0);
    loss += learn_dense_layers(tile, step);
    tile.drop(slopes_.view(), step, 0);
    add_to(slopes, slopes_.view());
  };
  recurrent_->forward(recurrent_weights());
  recurrent_->backward(recurrent_weights(), std::cref(add_slopes));
  return loss;
}

double ForecastPass::learn(const Windows& batch, Stretch part, const Lesson& lesson) {
  gradient_.resize(weights_.tensors.size());
  for (std::size_t tensor = 0; tensor < gradient_.size(); ++tensor) {
    gradient_[tensor].reshape(weights_.tensors[tensor].rows(), weights_.tensors[tensor].columns());
    if (const FloatView sums = gradient_[tensor].view(); tensor >= shape_.dense_weights(0)) {
      std::fill_n(sums.data, sums.rows * sums.stride, 0.0F);
    }
  }
  if (recurrent_) {
    recurrent_->clear_gradient();
  }
  double loss = 0;
  for_each_tile(batch, part, &lesson, [&](const Tile& tile) {
    gather(tile);
    loss += recurrent_ ? learn_recurrent(tile) : learn_dense_layers(tile, 0);
  });
  if (recurrent_) {
    recurrent_->take_gradient(std::span(gradient_).first<4>());
  }
  return loss;
}

}  // namespace gridwalk
