// Trains and applies the forecaster that GRIDWALK_FORECASTER describes, for
// bench/peers/recurrent_suite.py: "CELL UNITS SIGNALS STEPS MANY_TO_MANY BATCH WINDOWS EPOCHS
// DROPOUT THREADS SEED FOLDER". The folder holds the series, and gets what a peer needs to repeat
// the same steps and to compare.

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <sstream>

#include <benchmark/benchmark.h>

#include "kernels/core/product.hpp"
#include "kernels/neural/forecaster.hpp"

namespace gridwalk {
namespace {

struct Job {
  ForecasterShape shape{.recurrent = CellShape()};
  ForecasterOptions options;
  std::filesystem::path folder;
  Matrix<float> series;
  /// The first half trains, and the second is forecast.
  std::vector<std::uint32_t> origins;

  explicit Job(const char* description) {
    std::istringstream words(description);
    std::string cell;
    std::size_t windows = 0;
    TrainingOptions& training = options.training;
    words >> cell >> shape.recurrent->units >> shape.signals >> shape.input_steps >>
        shape.many_to_many >> training.batch_size >> windows >> training.epochs >>
        options.dropout >> training.threads >> training.seed >> folder;
    shape.recurrent->cell = cell == "gru" ? Cell::gru : Cell::lstm;
    shape.output_steps = shape.input_steps;
    origins.resize(2 * windows);
    std::iota(origins.begin(), origins.end(), shape.input_steps);
    series = Matrix<float>(origins.back() + shape.output_steps, shape.signals);
    std::ifstream file(folder / "series", std::ios::binary);
    file.exceptions(std::ios::failbit);
    file.read(reinterpret_cast<char*>(series.values().data()), series.values().size_bytes());
  }

  Windows half(std::size_t index) const {
    const std::size_t count = origins.size() / 2;
    return {view(series), std::span(origins).subspan(index * count, count)};
  }
  ForecastModel untrained() const {
    return {shape, untrained_forecaster(shape, options.training.seed).adam.weights};
  }
};

void write_values(std::ostream& file, const auto& values) {
  file.write(reinterpret_cast<const char*>(values.data()), std::span(values).size_bytes());
}

void write_model(const Job& job, const ForecastModel& model, const std::string& name) {
  std::ofstream weights(job.folder / (name + "_weights"), std::ios::binary);
  for (const Tensor& tensor : model.weights) {
    for (std::size_t row = 0; row < tensor.rows(); ++row) {
      write_values(weights, tensor.row(row));
    }
  }
  std::ofstream forecasts(job.folder / (name + "_forecasts"), std::ios::binary);
  write_values(forecasts, forecast(model, job.half(1)).values());
}

void train(benchmark::State& state, const Job& job) {
  const TrainingOptions& training = job.options.training;
  const TrainingState start = untrained_forecaster(job.shape, training.seed);
  ForecasterFit fit;
  for ([[maybe_unused]] const auto round : state) {
    fit = fit_forecaster(job.shape, job.half(0), {}, job.options, start);
  }
  write_model(job, job.untrained(), "first");
  write_model(job, fit.model, "last");
  std::ofstream orders(job.folder / "orders", std::ios::binary);
  for (std::size_t epoch = 0; epoch < training.epochs; ++epoch) {
    write_values(orders, epoch_order(job.half(0).origins.size(), training.seed, epoch));
  }
}

void apply(benchmark::State& state, const Job& job) {
  const ForecastModel model = job.untrained();
  for ([[maybe_unused]] const auto round : state) {
    benchmark::DoNotOptimize(forecast(model, job.half(1), job.options.training.threads));
  }
}

void forecaster(benchmark::State& state, void (*work)(benchmark::State&, const Job&)) {
  if (const char* description = std::getenv("GRIDWALK_FORECASTER")) {
    work(state, Job(description));
  } else {
    state.SkipWithError("run this through bench/peers/recurrent_suite.py");
  }
}

/// oneDNN at its best, on large square matrices.
void square_product(benchmark::State& state) {
  constexpr std::size_t size = 1024;
  const Matrix<float> factor(size, size, 1);
  Matrix<float> product(size, size);
  for ([[maybe_unused]] const auto round : state) {
    multiply(view(factor), view(factor), view(product));
  }
  state.counters["operations"] = 2.0 * size * size * size;
}

BENCHMARK(square_product)->UseRealTime();
BENCHMARK_CAPTURE(forecaster, train, train)->Iterations(1)->Repetitions(3)->UseRealTime();
BENCHMARK_CAPTURE(forecaster, apply, apply)->Iterations(1)->Repetitions(3)->UseRealTime();

}  // namespace
}  // namespace gridwalk
