// Fits and applies the network that bench/peers/networks.py wrote to the file GRIDWALK_NETWORK,
// and writes beside it what PyTorch needs to repeat the same steps and to compare.

#include <cstdlib>
#include <fstream>
#include <optional>
#include <string>

#include <benchmark/benchmark.h>

#include "kernels/neural/mlp.hpp"

namespace gridwalk {
namespace {

/// An array is its length as 64 bits, and then its values.
template <class T>
std::vector<T> read_array(std::istream& file) {
  std::uint64_t length = 0;
  file.read(reinterpret_cast<char*>(&length), sizeof length);
  std::vector<T> values(length);
  file.read(reinterpret_cast<char*>(values.data()), length * sizeof(T));
  return values;
}

template <class T>
void write_values(std::ostream& file, std::span<const T> values) {
  file.write(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

struct Part {
  Features features;
  Targets targets;
};

Part read_part(std::istream& file) {
  const auto sizes = read_array<std::size_t>(file);
  Part part{{.rows = sizes[0], .blocks = std::vector<FeatureBlock>(sizes[1])}, {.classes = 2}};
  for (FeatureBlock& block : part.features.blocks) {
    block.layout.first_level = read_array<std::uint32_t>(file);
    block.layout.usual_level = read_array<std::uint32_t>(file);
    block.entry_of_row = read_array<std::uint32_t>(file);
    block.departures = read_array<std::uint32_t>(file);
    block.first_departure = read_array<std::size_t>(file);
    const auto numbers = read_array<float>(file);
    block.layout.numbers = numbers.size() / block.entries();
    block.numbers = Matrix<float>(block.entries(), block.layout.numbers);
    std::ranges::copy(numbers, block.numbers.values().begin());
  }
  part.targets.labels = read_array<std::int32_t>(file);
  return part;
}

struct Job {
  std::string path;
  MlpOptions options;
  Part training;
  Part validation;
  Part test;
  Part one_row;
  std::optional<MlpFit> fit;

  explicit Job(const char* name) : path(name) {
    std::ifstream file(path, std::ios::binary);
    file.exceptions(std::ios::failbit);
    options.widths = read_array<std::size_t>(file);
    const auto settings = read_array<std::size_t>(file);
    options.training = {.batch_size = settings[0],
                        .epochs = settings[1],
                        .patience = settings[2],
                        .seed = settings[3],
                        .threads = static_cast<int>(settings[4])};
    for (Part* part : {&training, &validation, &test, &one_row}) {
      *part = read_part(file);
    }
  }

  void train() {
    std::optional<LabelledRows> watched;
    if (options.training.patience > 0) {
      watched.emplace(LabelledRows{validation.features, validation.targets});
    }
    fit = fit_mlp({training.features, training.targets}, watched, options);
  }
};

Job& the_job() {
  static Job job(std::getenv("GRIDWALK_NETWORK"));
  return job;
}

void network_start(benchmark::State& state) {
  const Job& job = the_job();
  TrainingState start;
  for ([[maybe_unused]] auto turn : state) {
    start = untrained_mlp({job.training.features, job.training.targets}, job.options);
  }
  std::ofstream weights(job.path + ".weights", std::ios::binary);
  for (const Tensor& tensor : start.adam.weights) {
    for (std::size_t row = 0; row < tensor.rows(); ++row) {
      write_values(weights, tensor.row(row));
    }
  }
  std::ofstream orders(job.path + ".orders", std::ios::binary);
  for (std::size_t epoch = 0; epoch < job.options.training.epochs; ++epoch) {
    write_values<std::uint32_t>(
        orders, epoch_order(job.training.features.rows, job.options.training.seed, epoch));
  }
}

void network_fit(benchmark::State& state) {
  Job& job = the_job();
  for ([[maybe_unused]] auto turn : state) {
    job.train();
  }
  state.counters["epochs"] = job.fit->epochs.size();
  state.counters["loss"] = job.fit->epochs.back().training;
  std::ofstream chances(job.path + ".chances", std::ios::binary);
  write_values<double>(chances, predict(job.fit->model, job.test.features).values());
}

void network_predict(benchmark::State& state, Part Job::* part) {
  Job& job = the_job();
  if (!job.fit) {
    job.train();
  }
  for ([[maybe_unused]] auto turn : state) {
    benchmark::DoNotOptimize(
        predict(job.fit->model, (job.*part).features, job.options.training.threads));
  }
}

[[maybe_unused]] const bool registered = [] {
  if (std::getenv("GRIDWALK_NETWORK") == nullptr) {
    return false;
  }
  benchmark::RegisterBenchmark("start", network_start)->Iterations(1);
  benchmark::RegisterBenchmark("fit", network_fit)->Iterations(1);
  benchmark::RegisterBenchmark("predict_one", network_predict, &Job::one_row)->MinTime(0.1);
  benchmark::RegisterBenchmark("predict_many", network_predict, &Job::test)->MinTime(0.1);
  return true;
}();

}  // namespace
}  // namespace gridwalk
