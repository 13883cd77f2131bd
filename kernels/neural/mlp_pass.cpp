#include "kernels/neural/mlp_pass.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "kernels/neural/activation.hpp"
#include "kernels/neural/mlp.hpp"

namespace gridwalk {
namespace {

void gather_numbers(const Features& features, std::span<const std::uint32_t> rows, Tensor& numbers,
                    Workers& workers) {
  if (numbers.columns() == 0) {
    return;
  }
  workers.for_each_row(numbers, [&](std::size_t index) {
    auto next = numbers.row(index).begin();
    for (const FeatureBlock& block : features.blocks) {
      next = std::ranges::copy(block.numbers.row(block.entry_of_row[rows[index]]), next).out;
    }
  });
}

void catch_up(const Signals& inputs, std::size_t tensor, Adam& adam, Workers& workers) {
  workers.split(inputs.units.size(), panel_columns, [&](Stretch stretch, Scratch&) {
    for (std::size_t index = stretch.first; index < stretch.end(); ++index) {
      adam.catch_up(tensor, inputs.units[index]);
    }
  });
}

void add_bias(FloatView sums, const float* bias) {
  for (std::size_t row = 0; row < sums.rows; ++row) {
    const std::span<float> cells = sums.row(row);
    std::transform(cells.begin(), cells.end(), bias, cells.begin(), std::plus());
  }
}

}  // namespace

FloatView MlpPass::forward(const FoldedWeights& weights, const Features& features,
                           std::span<const std::uint32_t> rows, Workers& workers,
                           const TrainingStep* step) {
  const std::size_t layers = MlpTensors::layers(weights.tensors.size());
  signals.resize(layers + 1);
  signals[0].reset(rows.size(), weights.tensors[MlpTensors::weights(0)].rows());
  gather_numbers(features, rows, signals[0].values, workers);
  levels.select(features, rows);

  for (std::size_t layer = 0; layer < layers; ++layer) {
    const ConstFloatView matrix = weights.tensors[MlpTensors::weights(layer)].view();
    const Tensor& bias = layer == 0 ? weights.first_bias : weights.tensors[MlpTensors::bias(layer)];
    const bool hidden = layer + 1 < layers;
    const Signals& inputs = signals[layer];
    Signals& outputs = signals[layer + 1];
    if (step != nullptr) {
      catch_up(inputs, MlpTensors::weights(layer), step->adam, workers);
    }
    outputs.reset(rows.size(), matrix.columns);
    traces.reshape(1, matrix.columns);
    const auto compute_panel = [&](Stretch panel, Scratch& scratch) {
      const FloatView sums = outputs.values.view().column_range(panel.first, panel.count);
      weigh_inputs(inputs, matrix.column_range(panel.first, panel.count), sums, scratch);
      if (layer == 0) {
        levels.weigh(weights.levels.view().column_range(panel.first, panel.count), sums, scratch);
      }
      if (!hidden) {
        add_bias(sums, &bias.row(0)[panel.first]);
        return;
      }
      rectify(sums, &bias.row(0)[panel.first], &traces.row(0)[panel.first]);
      if (step != nullptr && step->dropout > 0) {
        drop_out(sums, panel.first, step->dropout, step->random.keyed(layer));
      }
    };
    workers.split(matrix.columns, panel_columns, std::cref(compute_panel));
    if (hidden) {
      outputs.keep_live(traces.row(0), workers);
    }
  }
  return signals.back().values.view();
}

void for_each_batch(std::size_t rows,
                    const std::function<void(std::span<const std::uint32_t>)>& body) {
  std::vector<std::uint32_t> batch;
  for (std::size_t first = 0; first < rows; first += batch.size()) {
    batch.resize(std::min(prediction_batch, rows - first));
    std::iota(batch.begin(), batch.end(), first);
    body(batch);
  }
}

void check_layouts(const Features& features, std::span<const BlockLayout> layouts) {
  if (!std::ranges::equal(features.blocks, layouts, {}, &FeatureBlock::layout)) {
    throw std::invalid_argument("these rows are not encoded as the network's training rows are");
  }
}

Matrix<double> predict(const Mlp& model, const Features& features, int threads,
                       const std::stop_token& stop) {
  check_layouts(features, model.layouts);
  const FoldedWeights weights{model.weights, model.weights[MlpTensors::levels],
                              model.weights[MlpTensors::bias(0)]};
  Matrix<double> predictions(features.rows, std::max<std::size_t>(model.head.classes, 1));
  Workers workers(threads, stop);
  MlpPass pass;
  for_each_batch(features.rows, [&](std::span<const std::uint32_t> rows) {
    const FloatView outputs = pass.forward(weights, features, rows, workers);
    for (std::size_t index = 0; index < rows.size(); ++index) {
      model.head.predict(outputs.row(index), predictions.row(rows[index]));
    }
  });
  return predictions;
}

}  // namespace gridwalk
