#include "kernels/neural/forecaster.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "kernels/neural/forecast_pass.hpp"

namespace gridwalk {
namespace {

/// Windows to forecast between two looks at the stop token.
constexpr std::size_t forecast_batch = 32 * RecurrentColumns::most_windows;

/// Gives each thread a fixed share of some windows, so that sums over them repeat bit for bit.
class Crew {
 public:
  Crew(const PackedWeights& weights, int threads, Workers& workers) : workers_(workers) {
    for (int thread = 0; thread < std::max(threads, 1); ++thread) {
      passes_.emplace_back(weights);
    }
  }

  /// Calls `body` with each share's number, pass and windows. Returns the passes that had one.
  std::span<ForecastPass> share(std::size_t windows, const auto& body) {
    const std::size_t lines = (windows + line_floats - 1) / line_floats;
    const std::size_t shares = std::min(passes_.size(), lines);
    const auto work = [&](Stretch line, Scratch&) {
      const std::size_t index = line.first / line_floats;
      const std::size_t first = lines * index / shares * line_floats;
      const std::size_t end = std::min(windows, lines * (index + 1) / shares * line_floats);
      body(index, passes_[index], Stretch{first, end - first});
    };
    workers_.split(shares * line_floats, line_floats, std::cref(work));
    return std::span(passes_).first(shares);
  }

  void forecast(const Windows& windows, FloatView forecasts) {
    for (std::size_t first = 0; first < forecasts.rows; first += forecast_batch) {
      share(std::min(forecast_batch, forecasts.rows - first), [&](std::size_t, ForecastPass& pass,
                                                                  Stretch part) {
        pass.forecast({windows.series, windows.origins.subspan(first + part.first, part.count)},
                      forecasts.row_range(first + part.first, part.count));
      });
    }
  }

 private:
  Workers& workers_;
  std::vector<ForecastPass> passes_;
};

class ForecastNetwork final : public Network {
 public:
  ForecastNetwork(const ForecasterShape& shape, const std::vector<Tensor>& weights,
                  const Windows& training, const Windows& validation,
                  const ForecasterOptions& options, Workers& workers)
      : weights_{shape, weights},
        training_(training),
        validation_(validation),
        dropout_(options.dropout),
        values_per_window_(shape.output_steps * shape.signals),
        workers_(workers),
        crew_(weights_, options.training.threads, workers),
        losses_(std::max(options.training.threads, 1)) {}

  std::size_t training_rows() const override { return training_.origins.size(); }

  double learn(std::span<const std::uint32_t> rows, const Random& random, Adam& adam) override {
    origins_.resize(rows.size());
    std::ranges::transform(rows, origins_.begin(),
                           [&](auto row) { return training_.origins[row]; });
    weights_.pack_for_learning(workers_);
    const Lesson lesson{dropout_, random, 1.0 / (rows.size() * values_per_window_)};
    const auto passes =
        crew_.share(rows.size(), [&](std::size_t index, ForecastPass& pass, Stretch part) {
          losses_[index] = pass.learn({training_.series, origins_}, part, lesson);
        });
    for (std::size_t tensor = 0; tensor < weights_.tensors.size(); ++tensor) {
      const auto update = [&](std::size_t row) {
        const std::span<float> total = passes[0].gradient()[tensor].row(row);
        for (ForecastPass& pass : passes.subspan(1)) {
          std::ranges::transform(total, pass.gradient()[tensor].row(row), total.begin(),
                                 std::plus());
        }
        adam.update(tensor, row, total);
      };
      workers_.for_each_row(weights_.tensors[tensor], std::cref(update));
    }
    return std::accumulate(losses_.data(), losses_.data() + passes.size(), 0.0);
  }

  std::optional<double> validation_loss() override {
    const auto& [series, origins] = validation_;
    if (origins.empty()) {
      return std::nullopt;
    }
    weights_.pack_for_forecasts();
    double squares = 0;
    for (std::size_t first = 0; first < origins.size(); first += forecast_batch) {
      const auto some = origins.subspan(first, std::min(forecast_batch, origins.size() - first));
      forecasts_.reshape(some.size(), values_per_window_);
      crew_.forecast({series, some}, forecasts_.view());
      for (std::size_t window = 0; window < some.size(); ++window) {
        const float* guess = forecasts_.row(window).data();
        for (std::size_t step = 0; step < weights_.shape.output_steps; ++step) {
          for (const float truth : series.row(some[window] + step)) {
            const double error = *guess++ - truth;
            squares += error * error;
          }
        }
      }
    }
    return squares / (origins.size() * values_per_window_);
  }

 private:
  PackedWeights weights_;
  Windows training_;
  Windows validation_;
  double dropout_;
  std::size_t values_per_window_;
  Workers& workers_;
  Crew crew_;
  std::vector<double> losses_;
  std::vector<std::uint32_t> origins_;
  Tensor forecasts_;
};

}  // namespace

void check_windows(const ForecasterShape& shape, const Windows& windows, bool with_targets) {
  if (shape.signals == 0 || shape.input_steps == 0 || shape.output_steps == 0 ||
      shape.features() == 0 || std::ranges::contains(shape.widths, 0)) {
    throw std::invalid_argument("a forecaster needs signals, steps and units, at least 1 of each");
  }
  if (shape.many_to_many && (!shape.recurrent || shape.input_steps != shape.output_steps)) {
    throw std::invalid_argument(
        "many-to-many needs a recurrent layer, and as many output steps as input steps");
  }
  const auto fits = [&](std::size_t origin) {
    return windows.series.columns == shape.signals && origin >= shape.input_steps &&
           origin + (with_targets ? shape.output_steps : 0) <= windows.series.rows;
  };
  if (!std::ranges::all_of(windows.origins, fits)) {
    throw std::invalid_argument("a window does not fit its series");
  }
}

TrainingState untrained_forecaster(const ForecasterShape& shape, std::uint64_t seed) {
  TrainingState state;
  Workers workers(1, {});
  const auto add_layer = [&](std::size_t inputs, std::size_t columns, std::size_t fan_in) {
    std::vector<Tensor>& weights = state.adam.weights;
    for (const std::size_t rows : {inputs, std::size_t{1}}) {
      const Random random = weight_random(seed).keyed(weights.size());
      weights.push_back(initial_weights(rows, columns, fan_in, random, workers));
    }
  };
  std::size_t inputs = shape.features();
  if (shape.recurrent) {
    add_layer(shape.signals, shape.recurrent->sums(), inputs);
    add_layer(inputs, shape.recurrent->sums(), inputs);
  }
  for (const std::size_t width : shape.widths) {
    add_layer(inputs, width, inputs);
    inputs = width;
  }
  add_layer(inputs, shape.outputs(), inputs);
  return state;
}

ForecasterFit fit_forecaster(const ForecasterShape& shape, const Windows& training,
                             const Windows& validation, const ForecasterOptions& options,
                             std::optional<TrainingState> start) {
  check_windows(shape, training, true);
  check_windows(shape, validation, true);
  if (std::isnan(options.dropout) || options.dropout < 0 || options.dropout >= 1) {
    throw std::invalid_argument("dropout must be at least 0 and below 1");
  }
  Workers workers(options.training.threads, options.training.stop);
  TrainingState state =
      start ? std::move(*start) : untrained_forecaster(shape, options.training.seed);
  ForecastNetwork network(shape, state.adam.weights, training, validation, options, workers);
  std::vector<Tensor> weights = train(network, state, options.training, workers);
  return {{shape, std::move(weights)}, std::move(state.epochs), state.best_epoch};
}

Matrix<float> forecast(const ForecastModel& model, const Windows& windows, int threads,
                       const std::stop_token& stop) {
  check_windows(model.shape, windows, false);
  Workers workers(threads, stop);
  PackedWeights weights{model.shape, model.weights};
  weights.pack_for_forecasts();
  Matrix<float> forecasts(windows.origins.size(), model.shape.output_steps * model.shape.signals);
  Crew(weights, threads, workers).forecast(windows, view(forecasts));
  return forecasts;
}

}  // namespace gridwalk
