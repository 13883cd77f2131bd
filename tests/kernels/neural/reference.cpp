#include "tests/kernels/neural/reference.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/neural/activation.hpp"
#include "tests/support/features.hpp"

namespace gridwalk::testing {
namespace {

using Values = std::vector<double>;

/// The inputs of each layer, ending in a 1 for the bias, and then the outputs.
std::vector<Values> forward(const PlainWeights& weights, std::span<const double> row,
                            const std::vector<Tensor>& masks, std::size_t place) {
  std::vector<Values> values{{row.begin(), row.end()}};
  for (std::size_t layer = 0; layer < weights.size(); ++layer) {
    values.back().push_back(1);
    Values sums(weights[layer].columns());
    for (std::size_t unit = 0; unit < sums.size(); ++unit) {
      for (std::size_t input = 0; input < weights[layer].rows(); ++input) {
        sums[unit] += values.back()[input] * weights[layer](input, unit);
      }
      if (layer + 1 < weights.size()) {
        sums[unit] =
            std::max(sums[unit], 0.0) * (masks.empty() ? 1 : masks[layer].row(place)[unit]);
      }
    }
    values.push_back(sums);
  }
  return values;
}

Values chances(Values outputs) {
  if (outputs.size() == 1) {
    outputs.insert(outputs.begin(), 0);
  }
  std::ranges::transform(outputs, outputs.begin(), [](double output) { return std::exp(output); });
  const double total = std::accumulate(outputs.begin(), outputs.end(), 0.0);
  std::ranges::transform(outputs, outputs.begin(), [&](double odds) { return odds / total; });
  return outputs;
}

std::vector<Tensor> dropout_masks(const PlainWeights& weights, std::size_t rows, double rate,
                                  const Random& random) {
  std::vector<Tensor> masks;
  for (std::size_t layer = 0; layer + 1 < weights.size(); ++layer) {
    Tensor& mask = masks.emplace_back(rows, weights[layer].columns());
    for (std::size_t row = 0; row < rows; ++row) {
      std::ranges::fill(mask.row(row), 1.0F);
    }
    drop_out(mask.view(), 0, rate, random.keyed(layer));
  }
  return masks;
}

void adam_step(std::span<double> weights, std::span<double> means, std::span<double> squares,
               std::span<const double> gradient, double rate, int step) {
  for (std::size_t at = 0; at < weights.size(); ++at) {
    means[at] = 0.9 * means[at] + 0.1 * gradient[at];
    squares[at] = 0.999 * squares[at] + 0.001 * gradient[at] * gradient[at];
    weights[at] -= rate * means[at] / (1 - std::pow(0.9, step)) /
                   (std::sqrt(squares[at] / (1 - std::pow(0.999, step))) + 1e-8);
  }
}

}  // namespace

PlainWeights plain_weights(const std::vector<Tensor>& tensors, const Features& features) {
  PlainWeights weights;
  for (std::size_t layer = 0; layer < MlpTensors::layers(tensors.size()); ++layer) {
    const Tensor& own = tensors[MlpTensors::weights(layer)];
    std::vector<std::span<const float>> rows;
    std::size_t next_level = 0;
    std::size_t next_own = 0;
    for (const FeatureBlock& block : features.blocks) {
      for (std::size_t column = 0; layer == 0 && column < block.layout.width(); ++column) {
        rows.push_back(column < block.layout.levels()
                           ? tensors[MlpTensors::levels].row(next_level++)
                           : own.row(next_own++));
      }
    }
    while (next_own < own.rows()) {
      rows.push_back(own.row(next_own++));
    }
    rows.push_back(tensors[MlpTensors::bias(layer)].row(0));
    Matrix<double>& matrix = weights.emplace_back(rows.size(), own.columns());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      std::ranges::copy(rows[row], matrix.row(row).begin());
    }
  }
  return weights;
}

PlainWeights zeros_like(const PlainWeights& weights) {
  PlainWeights zeros;
  for (const Matrix<double>& matrix : weights) {
    zeros.emplace_back(matrix.rows(), matrix.columns());
  }
  return zeros;
}

PlainMlp::PlainMlp(const LabelledRows& training, double dropout)
    : inputs_(dense(training.features)), targets_(training.targets), dropout_(dropout) {
  for (std::size_t row = 0; row < inputs_.rows(); ++row) {
    mean_weight_ += targets_.weight(row) / inputs_.rows();
  }
  double mean_square = 0;
  for (std::size_t row = 0; row < targets_.values.size(); ++row) {
    const double share = targets_.weight(row) / mean_weight_ / inputs_.rows();
    centre_ += share * targets_.values[row];
    mean_square += share * targets_.values[row] * targets_.values[row];
  }
  spread_ = std::sqrt(mean_square - centre_ * centre_);
}

double PlainMlp::row_loss(Values& outputs, std::size_t row) const {
  if (targets_.classes == 0) {
    const double error = outputs[0] - (targets_.values[row] - centre_) / spread_;
    outputs[0] = 2 * error;
    return error * error;
  }
  Values slopes = chances(outputs);
  const double loss = -std::log(slopes[targets_.labels[row]]);
  slopes[targets_.labels[row]] -= 1;
  outputs = outputs.size() == 1 ? Values{slopes[1]} : slopes;
  return loss;
}

double PlainMlp::loss(const PlainWeights& weights, std::span<const std::uint32_t> rows,
                      const Random& random, PlainWeights& gradient) const {
  const auto masks = dropout_masks(weights, rows.size(), dropout_, random);
  double total = 0;
  for (std::size_t place = 0; place < rows.size(); ++place) {
    const double share = targets_.weight(rows[place]) / mean_weight_ / rows.size();
    const auto values = forward(weights, inputs_.row(rows[place]), masks, place);
    Values slopes = values.back();
    total += share * row_loss(slopes, rows[place]);
    for (std::size_t layer = weights.size(); layer-- > 0;) {
      Values earlier(values[layer].size());
      for (std::size_t input = 0; input < earlier.size(); ++input) {
        const double gain = values[layer][input] > 0 ? 1 / (1 - dropout_) : 0;
        for (std::size_t unit = 0; unit < slopes.size(); ++unit) {
          gradient[layer](input, unit) += share * values[layer][input] * slopes[unit];
          earlier[input] += gain * weights[layer](input, unit) * slopes[unit];
        }
      }
      earlier.pop_back();
      slopes = earlier;
    }
  }
  return total;
}

Values PlainMlp::train(PlainWeights& weights, const TrainingOptions& options) const {
  PlainWeights means = zeros_like(weights);
  PlainWeights squares = zeros_like(weights);
  Values losses(options.epochs);
  int steps = 0;
  for (std::size_t epoch = 0; epoch < options.epochs; ++epoch) {
    const auto order = epoch_order(inputs_.rows(), options.seed, epoch);
    for (std::size_t first = 0; first < order.size(); first += options.batch_size) {
      const auto rows =
          std::span(order).subspan(first, std::min(options.batch_size, order.size() - first));
      PlainWeights gradient = zeros_like(weights);
      const Random random = step_random(options.seed, steps++);
      losses[epoch] += loss(weights, rows, random, gradient) * rows.size() / order.size();
      for (std::size_t layer = 0; layer < weights.size(); ++layer) {
        adam_step(weights[layer].values(), means[layer].values(), squares[layer].values(),
                  gradient[layer].values(), options.learning_rate, steps);
      }
    }
  }
  return losses;
}

Matrix<double> PlainMlp::predict(const PlainWeights& weights, const Features& features) const {
  const Matrix<double> inputs = dense(features);
  Matrix<double> predictions(features.rows, std::max<std::size_t>(targets_.classes, 1));
  for (std::size_t row = 0; row < features.rows; ++row) {
    const Values outputs = forward(weights, inputs.row(row), {}, 0).back();
    std::ranges::copy(
        targets_.classes == 0 ? Values{centre_ + spread_ * outputs[0]} : chances(outputs),
        predictions.row(row).begin());
  }
  return predictions;
}

}  // namespace gridwalk::testing
