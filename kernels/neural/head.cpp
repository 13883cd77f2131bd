#include "kernels/neural/head.hpp"

#include <algorithm>
#include <cmath>

namespace gridwalk {
namespace {

/// log Σ exp(output)
double log_normaliser(std::span<const float> output) {
  const double largest = std::ranges::max(output);
  double total = 0;
  for (const float value : output) {
    total += std::exp(value - largest);
  }
  return largest + std::log(total);
}

// Each of these returns one row's loss, and replaces its outputs by weight × the gradient.

double squared_error(float& output, double target, double weight) {
  const double error = output - target;
  output = static_cast<float>(2 * weight * error);
  return error * error;
}

double sigmoid_loss(float& output, std::int32_t label, double weight) {
  const float sign = label == 1 ? -1 : 1;
  const float against = sign * output;  // the log odds of the wrong class
  const float odds = std::exp(-std::abs(against));
  output = static_cast<float>(weight) * sign * (against > 0 ? 1 : odds) / (1 + odds);
  return std::max(against, 0.0F) + std::log(1 + odds);
}

double softmax_loss(std::span<float> output, std::size_t label, double weight) {
  const double normaliser = log_normaliser(output);
  const double loss = normaliser - output[label];
  for (std::size_t index = 0; index < output.size(); ++index) {
    const double chance = std::exp(output[index] - normaliser);
    output[index] = static_cast<float>(weight * (index == label ? chance - 1 : chance));
  }
  return loss;
}

}  // namespace

void Head::predict(std::span<const float> output, std::span<double> prediction) const {
  if (classes == 0) {
    prediction[0] = centre + spread * output[0];
  } else if (classes == 2) {
    const double odds = std::exp(-std::abs(static_cast<double>(output[0])));
    const std::size_t likelier = output[0] > 0 ? 1 : 0;
    prediction[likelier] = 1 / (1 + odds);
    prediction[1 - likelier] = odds / (1 + odds);
  } else {
    const double normaliser = log_normaliser(output);
    std::ranges::transform(output, prediction.begin(),
                           [&](float value) { return std::exp(value - normaliser); });
  }
}

double Head::backpropagate(FloatView output, const Targets& targets,
                           std::span<const std::uint32_t> rows, double scale) const {
  // A constant target's spread is zero, or the rounding error of its mean.
  const double unit = spread > 1e-12 * std::abs(centre) ? spread : 1;
  double total = 0;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const std::uint32_t row = rows[index];
    const double weight = scale * targets.weight(row);
    const std::span<float> cells = output.row(index);
    if (classes == 0) {
      total += weight * squared_error(cells[0], (targets.values[row] - centre) / unit, weight);
    } else if (classes == 2) {
      total += weight * sigmoid_loss(cells[0], targets.labels[row], weight);
    } else {
      total += weight * softmax_loss(cells, targets.labels[row], weight);
    }
  }
  return total;
}

Head head_for(const Targets& targets) {
  if (targets.classes != 0) {
    return {.classes = targets.classes};
  }
  double weight = 0;
  double total = 0;
  for (std::size_t row = 0; row < targets.values.size(); ++row) {
    weight += targets.weight(row);
    total += targets.weight(row) * targets.values[row];
  }
  const double centre = total / weight;
  double squares = 0;
  for (std::size_t row = 0; row < targets.values.size(); ++row) {
    squares += targets.weight(row) * std::pow(targets.values[row] - centre, 2);
  }
  return {.centre = centre, .spread = std::sqrt(squares / weight)};
}

}  // namespace gridwalk
