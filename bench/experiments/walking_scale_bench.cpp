#include <cmath>

#include <benchmark/benchmark.h>

#include "bench/simulation.hpp"
#include "engine/runtime/experiment.hpp"
#include "engine/spec/spec_reader.hpp"
#include "engine/store/temporary_folder.hpp"
#include "experiments/walking/study.hpp"
#include "kernels/core/random.hpp"

namespace gridwalk {
namespace {

constexpr Capacity node{.cores = 16, .memory_bytes = 64 * 0x1p30};

struct TimedNetwork {
  TrialShape shape;
  double epoch_seconds = 0;
};

/// The walking search at the paper's size, with each network's epoch timed as `plan` times it.
std::vector<TimedNetwork> time_networks() {
  const std::vector<StudyDefinition> studies{walking_study()};
  const TemporaryFolder data;
  write_synthetic(studies.front(), {.folder = data.path(), .size = SyntheticSize::paper});
  const Spec spec =
      read_spec({.spec = "walking", .data = {data.path()}, .only = {"networks"}}, studies);
  const Experiment experiment = load_experiment(spec, studies.front(), {});
  std::vector<TimedNetwork> networks;
  for (const Trial& trial : experiment.trials) {
    if (!trial.is_baseline) {
      networks.push_back({trial.shape, experiment.study->estimate(trial).value().epoch_seconds});
    }
  }
  return networks;
}

/// The scheduler knows only the stated costs. Every fit runs 30 epochs or, if they are not known,
/// stops early anywhere from 11 to 200, log-uniformly.
void walking_search(benchmark::State& state) {
  static const std::vector<TimedNetwork> networks = time_networks();
  const auto cores = static_cast<std::size_t>(state.range(0));
  const bool knows_epochs = state.range(1) != 0;
  for (auto round : state) {
    Random random(1);
    std::vector<Job> jobs;
    std::vector<double> seconds;
    for (const auto& [shape, epoch_seconds] : networks) {
      for (int fold = 0; fold < shape.folds; ++fold) {
        jobs.push_back({.id = jobs.size(), .cost = shape.cost, .memory_bytes = shape.memory_bytes});
        const double epochs = knows_epochs ? 30 : 11 * std::pow(200.0 / 11, random.uniform());
        seconds.push_back(epochs * epoch_seconds);
      }
    }
    const SimulatedRun run = simulate(
        std::vector(cores / node.cores, node),
        {[&] { return std::exchange(jobs, {}); }, [&](const Job& job) { return seconds[job.id]; }});
    state.counters["cores"] = cores;
    state.counters["knows_epochs"] = knows_epochs ? 1 : 0;
    state.counters["over_bound"] =
        run.seconds / std::max(run.core_seconds / cores, run.longest_task) - 1;
  }
}

BENCHMARK(walking_search)->ArgsProduct({{16, 32, 64, 128, 256, 512}, {1, 0}})->Iterations(1);

}  // namespace
}  // namespace gridwalk
