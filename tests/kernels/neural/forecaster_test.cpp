#include "kernels/neural/forecaster.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <gtest/gtest.h>

#include "kernels/core/stop.hpp"
#include "kernels/neural/autoregression.hpp"
#include "kernels/neural/forecast_pass.hpp"
#include "tests/kernels/neural/forecast_reference.hpp"
#include "tests/support/instruction_sets.hpp"

namespace gridwalk::testing {
namespace {

/// Noisy waves, with a window at every row that has room for one.
struct Waves {
  Matrix<float> series;
  std::vector<std::uint32_t> origins;

  Waves(const ForecasterShape& shape, std::size_t windows, double noise = 0.3)
      : series(windows + shape.input_steps + shape.output_steps, shape.signals), origins(windows) {
    Random random(7);
    for (std::size_t time = 0; time < series.rows(); ++time) {
      for (std::size_t signal = 0; signal < shape.signals; ++signal) {
        series(time, signal) = 0.5 + 0.4 * std::sin(0.6 * time + signal) + noise * random.normal();
      }
    }
    std::iota(origins.begin(), origins.end(), shape.input_steps);
  }

  Windows windows() const { return {view(series), origins}; }
};

/// Both cells in all four layouts, and dense stacks.
std::vector<ForecasterShape> shapes_with(std::size_t units) {
  std::vector<ForecasterShape> all{{1, 5, 2, {}, false, {units, 7}}, {3, 2, 6, {}, false, {}}};
  for (const Cell cell : {Cell::gru, Cell::lstm}) {
    for (const std::size_t signals : {1, 3}) {
      all.push_back({signals, 5, 7, CellShape{cell, units}, false});
      all.push_back({signals, 4, 4, CellShape{cell, units}, true});
    }
  }
  return all;
}

ForecastModel random_model(const ForecasterShape& shape, float gain = 2) {
  ForecastModel model{shape, untrained_forecaster(shape, 3).adam.weights};
  for (Tensor& tensor : model.weights) {
    for (std::size_t row = 0; row < tensor.rows(); ++row) {
      std::ranges::for_each(tensor.row(row), [&](float& weight) { weight *= gain; });
    }
  }
  return model;
}

struct Gradient {
  double loss = 0;
  std::vector<Tensor> slopes;
};

Gradient gradient_of(const ForecastModel& model, const Windows& windows, double dropout = 0) {
  Workers workers(1, {});
  PackedWeights weights{model.shape, model.weights};
  weights.pack_for_learning(workers);
  ForecastPass pass(weights);
  const std::size_t count = windows.origins.size();
  const double scale = 1.0 / (count * model.shape.output_steps * model.shape.signals);
  // What an earlier batch leaves behind must not count.
  pass.learn(windows, {0, 1}, {dropout, Random(4), scale});
  const double loss = pass.learn(windows, {0, count}, {dropout, Random(5), scale});
  return {loss, pass.gradient()};
}

void expect_plain_forecasts(const ForecastModel& model, const Waves& waves, double tolerance) {
  const PlainForecaster plain(model);
  std::vector<double> expected;
  for (const std::size_t origin : waves.origins) {
    std::ranges::copy(plain.forecast(view(waves.series), origin), std::back_inserter(expected));
  }
  on_each_instruction_set([&] {
    const Matrix<float> forecasts = forecast(model, waves.windows(), 2);
    ASSERT_EQ(forecasts.values().size(), expected.size());
    for (std::size_t at = 0; at < expected.size(); ++at) {
      ASSERT_NEAR(forecasts.values()[at], expected[at], tolerance);
    }
  });
}

TEST(Forecaster, ForecastsAsThePlainEquationsDo) {
  for (const std::size_t units : {1, 5, 16, 52, 99}) {
    for (const ForecasterShape& shape : shapes_with(units)) {
      expect_plain_forecasts(random_model(shape), Waves(shape, 79), 2e-5);
    }
  }
}

TEST(Forecaster, SaturatesOnHugeInputs) {
  for (const Cell cell : {Cell::gru, Cell::lstm}) {
    const ForecasterShape shape{1, 5, 2, CellShape{cell, 9}};
    expect_plain_forecasts(random_model(shape), Waves(shape, 20, 1e6), 1e-4);
  }
}

/// Tries the corners of each tensor and some weights between them.
void expect_finite_differences(const ForecasterShape& shape, std::size_t windows, int draws) {
  const Waves waves(shape, windows);
  const ForecastModel model = random_model(shape);
  std::vector<Gradient> gradients;
  on_each_instruction_set([&] { gradients.push_back(gradient_of(model, waves.windows())); });
  PlainForecaster plain(model);
  const double loss = plain.loss(waves.windows());
  Random random(11);
  for (std::size_t tensor = 0; tensor < model.weights.size(); ++tensor) {
    const std::span<double> weights = plain.weights[tensor].values();
    const std::size_t columns = plain.weights[tensor].columns();
    for (int draw = 0; draw < draws; ++draw) {
      const std::size_t at = draw < 2 ? draw * (weights.size() - 1) : random.below(weights.size());
      const double before = std::exchange(weights[at], weights[at] + 1e-7);
      const double slope = (plain.loss(waves.windows()) - loss) / 1e-7;
      weights[at] = before;
      for (const Gradient& gradient : gradients) {
        ASSERT_NEAR(gradient.loss, loss, 1e-5 * loss);
        ASSERT_NEAR(gradient.slopes[tensor].row(at / columns)[at % columns], slope,
                    3e-7 + 1e-4 * std::abs(slope))
            << "tensor " << tensor << ", weight " << at;
      }
    }
  }
}

TEST(Forecaster, GradientsAreFiniteDifferences) {
  for (const auto& [units, draws] : {std::pair(3, 30), {21, 12}, {52, 4}}) {
    for (const ForecasterShape& shape : shapes_with(units)) {
      expect_finite_differences(shape, 37, draws);
    }
  }
}

TEST(Forecaster, GradientsOfWideLayersAndSingleStepsToo) {
  for (const Cell cell : {Cell::gru, Cell::lstm}) {
    expect_finite_differences({2, 3, 2, CellShape{cell, 201}}, 5, 5);
    expect_finite_differences({1, 1, 1, CellShape{cell, 6}}, 1, 10);
  }
}

TEST(Forecaster, DropoutHasTheGradientOfItsOwnLoss) {
  for (const ForecasterShape& shape : shapes_with(10)) {
    const Waves waves(shape, 50);
    ForecastModel model = random_model(shape);
    const Gradient gradient = gradient_of(model, waves.windows(), 0.4);
    EXPECT_EQ(gradient.loss == gradient_of(model, waves.windows()).loss, model.weights.size() == 2);
    for (std::size_t tensor = 0; tensor < model.weights.size(); ++tensor) {
      float& weight = model.weights[tensor].row(0).back();
      const float before = std::exchange(weight, weight + 1e-3F);
      const double above = gradient_of(model, waves.windows(), 0.4).loss;
      weight = before - 1e-3F;
      const double slope = (above - gradient_of(model, waves.windows(), 0.4).loss) / 2e-3;
      weight = before;
      EXPECT_NEAR(gradient.slopes[tensor].row(0).back(), slope, 2e-4 + 0.02 * std::abs(slope));
    }
  }
}

TEST(Forecaster, ReadsNothingAfterTheLastInput) {
  for (const ForecasterShape& shape : shapes_with(20)) {
    Waves waves(shape, 40);
    const ForecastModel model = random_model(shape);
    const Matrix<float> before = forecast(model, waves.windows());
    std::ranges::fill(waves.series.values().subspan(waves.origins[17] * shape.signals), NAN);
    const Matrix<float> after = forecast(model, waves.windows());
    for (std::size_t window = 0; window <= 17; ++window) {
      EXPECT_TRUE(std::ranges::equal(before.row(window), after.row(window)));
    }
    EXPECT_FALSE(std::ranges::equal(before.row(18), after.row(18)));
  }
}

TEST(Forecaster, LearnsWavesAndKeepsItsBestEpoch) {
  for (const ForecasterShape& shape : shapes_with(16)) {
    const Waves waves(shape, 600, 0.02);
    const Windows validation{view(waves.series), std::span(waves.origins).last(100)};
    const ForecasterFit fit =
        fit_forecaster(shape, {view(waves.series), std::span(waves.origins).first(490)}, validation,
                       {.training = {.learning_rate = 0.02, .batch_size = 32, .epochs = 25}});
    const double loss = PlainForecaster(fit.model).loss(validation);
    EXPECT_NEAR(fit.epochs[fit.best_epoch - 1].validation.value(), loss, 1e-6);
    // The waves' variance is 0.08. From one value, the first of many outputs cannot tell the phase.
    EXPECT_LT(loss, shape.many_to_many ? 0.02 : 0.003);
  }
}

TEST(Forecaster, RepeatsBitForBitAndThreadsChangeOnlyRounding) {
  for (const ForecasterShape& shape : shapes_with(20)) {
    const Waves waves(shape, 230);
    const auto fit = [&](int threads) {
      return fit_forecaster(shape, waves.windows(), {},
                            {0.2, {.batch_size = 100, .epochs = 2, .threads = threads}});
    };
    const ForecasterFit shared = fit(3);
    EXPECT_EQ(shared.model.weights, fit(3).model.weights);
    EXPECT_NEAR(shared.epochs.back().training, fit(1).epochs.back().training, 1e-6);
  }
}

TEST(Forecaster, RefusesWindowsOutsideTheSeriesAndStopsOnRequest) {
  const ForecasterShape shape{1, 4, 3, CellShape{Cell::gru, 4}};
  Waves waves(shape, 10);
  std::stop_source source;
  source.request_stop();
  EXPECT_THROW(
      fit_forecaster(shape, waves.windows(), {}, {.training = {.stop = source.get_token()}}),
      Stopped);
  EXPECT_THROW(fit_forecaster({1, 4, 3, shape.recurrent, true}, waves.windows(), {}, {}),
               std::invalid_argument);
  for (const std::uint32_t origin : {3, 15}) {
    waves.origins[0] = origin;
    EXPECT_THROW(fit_forecaster(shape, waves.windows(), {}, {}), std::invalid_argument);
  }
}

TEST(Autoregression, LeavesNoGradientEvenWithAConstantSignal) {
  const ForecasterShape shape{3, 4, 2};
  Waves waves(shape, 700);
  for (std::size_t time = 0; time < waves.series.rows(); ++time) {
    waves.series(time, 1) = 0.25;
  }
  const ForecastModel model = fit_autoregression(shape, waves.windows());
  for (const Tensor& slopes : gradient_of(model, waves.windows()).slopes) {
    for (std::size_t row = 0; row < slopes.rows(); ++row) {
      EXPECT_TRUE(std::ranges::all_of(slopes.row(row), [](float x) { return std::abs(x) < 1e-6; }));
    }
  }
}

TEST(Autoregression, FindsTheRecurrenceOfASine) {
  const ForecasterShape shape{1, 2, 1};
  const ForecastModel model = fit_autoregression(shape, Waves(shape, 300, 0).windows());
  EXPECT_NEAR(model.weights[0].row(0)[0], -1, 1e-5);
  EXPECT_NEAR(model.weights[0].row(1)[0], 2 * std::cos(0.6), 1e-5);
}

}  // namespace
}  // namespace gridwalk::testing
