#include <cmath>
#include <unordered_map>

#include <benchmark/benchmark.h>

#include "bench/simulation.hpp"
#include "engine/runtime/agenda.hpp"
#include "engine/runtime/experiment.hpp"
#include "engine/spec/spec_reader.hpp"
#include "engine/store/temporary_folder.hpp"
#include "tests/support/mock_study.hpp"

namespace gridwalk {
namespace {

/// Runs the real agenda and journal on a simulated cluster. A task's length comes from a uniform
/// draw through `length`, and the scheduler is not told of it.
void simulate_sweep(benchmark::State& state, Texts changes, const std::vector<Capacity>& ranks,
                    double (*length)(double)) {
  const std::vector<StudyDefinition> studies{testing::mock_study()};
  changes.emplace_back("space.plain.x={min=-5.0,max=5.0}");
  const Spec spec = read_spec({.spec = "mock", .changes = changes}, studies);
  const int cores = static_cast<int>(ranks.size()) * ranks.front().cores;
  for (auto round : state) {
    const Experiment experiment = load_experiment(spec, studies.front(), {});
    const TemporaryFolder folder;
    Store store(folder.path() / "simulated.h5");
    store.begin(experiment.run);
    Agenda agenda(store, spec,
                  Sequence(spec, studies.front(), *experiment.study, experiment.trials,
                           experiment.run.metrics.front()),
                  Budget(spec, 0), cores);
    std::unordered_map<std::size_t, TaskRecord> records;
    const auto start = [&](const Job& job) {
      const Task task = agenda.task_of(job);
      records[job.id] = {.trial_key = task.trial.key, .outcome = experiment.study->run(task, {})};
      return length(Random(task.seed).keyed(1).uniform());
    };
    const auto finish = [&](const Job& job) {
      agenda.record(std::move(records.extract(job.id).mapped()));
      agenda.flush();
    };
    const SimulatedRun run = simulate(ranks, {[&] { return agenda.take_ready(); }, start, finish});
    state.counters["busy"] = run.core_seconds / (run.seconds * cores);
    state.counters["coordinator"] = run.coordinator_seconds / run.seconds;
  }
}

void steered_search(benchmark::State& state) {
  simulate_sweep(state, {"search.sampler=tpe", "search.trials=10000", "search.lag=320"},
                 std::vector<Capacity>(4, {.cores = 16}),
                 [](double draw) { return std::pow(100, draw); });
}

void large_cluster(benchmark::State& state) {
  simulate_sweep(state, {"search.sampler=random", "search.trials=100000"},
                 std::vector<Capacity>(64, {.cores = 64}),
                 [](double draw) { return 8 + 4 * draw; });
}

BENCHMARK(steered_search)->Iterations(1)->UseRealTime();
BENCHMARK(large_cluster)->Iterations(1)->UseRealTime();

}  // namespace
}  // namespace gridwalk
