#include "tests/kernels/neural/forecast_reference.hpp"

#include <algorithm>
#include <cmath>

namespace gridwalk::testing {
namespace {

using Numbers = std::vector<double>;

double sigmoid(double x) {
  return 1 / (1 + std::exp(-x));
}

Numbers weigh(const PlainForecaster& model, std::size_t tensor, const Numbers& inputs) {
  const auto bias = model.weights[tensor + 1].row(0);
  Numbers sums(bias.begin(), bias.end());
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    for (std::size_t unit = 0; unit < sums.size(); ++unit) {
      sums[unit] += inputs[input] * model.weights[tensor](input, unit);
    }
  }
  return sums;
}

void advance(const PlainForecaster& model, const Numbers& input, Numbers& h, Numbers& c) {
  const Numbers x = weigh(model, 0, input);
  const Numbers s = weigh(model, 2, h);
  const std::size_t units = h.size();
  for (std::size_t unit = 0; unit < units; ++unit) {
    const auto sum = [&](std::size_t gate) {
      return x[gate * units + unit] + s[gate * units + unit];
    };
    if (model.shape.recurrent->cell == Cell::gru) {
      const double n = std::tanh(x[2 * units + unit] + sigmoid(sum(0)) * s[2 * units + unit]);
      h[unit] = (1 - sigmoid(sum(1))) * n + sigmoid(sum(1)) * h[unit];
    } else {
      c[unit] = sigmoid(sum(1)) * c[unit] + sigmoid(sum(0)) * std::tanh(sum(2));
      h[unit] = sigmoid(sum(3)) * std::tanh(c[unit]);
    }
  }
}

Numbers dense_layers(const PlainForecaster& model, Numbers values) {
  std::size_t tensor = model.shape.recurrent ? 4 : 0;
  for (; tensor + 2 < model.weights.size(); tensor += 2) {
    values = weigh(model, tensor, values);
    std::ranges::replace_if(values, [](double value) { return value < 0; }, 0);
  }
  return weigh(model, tensor, values);
}

}  // namespace

PlainForecaster::PlainForecaster(const ForecastModel& model) : shape(model.shape) {
  for (const Tensor& tensor : model.weights) {
    Matrix<double>& copy = weights.emplace_back(tensor.rows(), tensor.columns());
    for (std::size_t row = 0; row < tensor.rows(); ++row) {
      std::ranges::copy(tensor.row(row), copy.row(row).begin());
    }
  }
}

std::vector<double> PlainForecaster::forecast(ConstFloatView series, std::size_t origin) const {
  Numbers features(shape.recurrent ? shape.recurrent->units : 0);
  Numbers c = features;
  Numbers outputs;
  for (std::size_t time = origin - shape.input_steps; time < origin; ++time) {
    const Numbers input(series.row(time).begin(), series.row(time).end());
    if (shape.recurrent) {
      advance(*this, input, features, c);
    } else {
      features.insert(features.end(), input.begin(), input.end());
    }
    if (shape.many_to_many || time + 1 == origin) {
      std::ranges::copy(dense_layers(*this, features), std::back_inserter(outputs));
    }
  }
  return outputs;
}

double PlainForecaster::loss(const Windows& windows) const {
  double mean = 0;
  for (const std::size_t origin : windows.origins) {
    const Numbers outputs = forecast(windows.series, origin);
    for (std::size_t at = 0; at < outputs.size(); ++at) {
      const double truth = windows.series.row(origin + at / shape.signals)[at % shape.signals];
      mean += std::pow(outputs[at] - truth, 2) / (outputs.size() * windows.origins.size());
    }
  }
  return mean;
}

}  // namespace gridwalk::testing
