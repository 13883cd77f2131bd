#include <cmath>
#include <map>

#include <benchmark/benchmark.h>

#include "engine/runtime/agenda.hpp"
#include "engine/runtime/experiment.hpp"
#include "engine/spec/spec_reader.hpp"
#include "engine/store/temporary_folder.hpp"
#include "tests/support/mock_study.hpp"

namespace gridwalk {
namespace {

constexpr int ranks = 4;
constexpr int cores_of_rank = 16;

/// Drives the real agenda and scheduler on a simulated clock, and gives the share of core time
/// that tasks used. Their lengths are log-uniform from 1 to 100 s, and the scheduler is not told.
double share_busy(Agenda& agenda, const Study& study) {
  Scheduler scheduler(std::vector<Capacity>(ranks, {.cores = cores_of_rank}));
  std::multimap<double, std::pair<std::size_t, TaskRecord>> running;
  double now = 0;
  double busy = 0;
  while (agenda.has_work()) {
    for (const Job& job : agenda.take_ready()) {
      benchmark::DoNotOptimize(scheduler.add(job));
    }
    while (const std::optional<Batch> batch = scheduler.next()) {
      const Task task = agenda.task_of(batch->jobs.front());
      const double seconds = std::pow(100, Random(task.seed).keyed(1).uniform());
      busy += seconds;
      const TaskRecord record{
          .trial_key = task.trial.key, .outcome = study.run(task, {}), .seconds = seconds};
      running.emplace(now + seconds, std::pair(batch->id, record));
    }
    const auto first = running.extract(running.begin());
    const auto& [batch, record] = first.mapped();
    now = first.key();
    scheduler.finish(batch, 1, record.seconds);
    agenda.record(record);
  }
  return busy / (now * ranks * cores_of_rank);
}

void busy_cores(benchmark::State& state) {
  const std::vector<StudyDefinition> studies{testing::mock_study()};
  const Spec spec = read_spec({.spec = "mock",
                               .changes = {"search.sampler=tpe", "search.trials=10000",
                                           "search.lag=320", "space.plain.x={min=-5.0,max=5.0}"}},
                              studies);
  for (auto round : state) {
    const Experiment experiment = load_experiment(spec, studies.front(), {});
    const TemporaryFolder folder;
    Store store(folder.path() / "simulated.h5");
    store.begin(experiment.run);
    Agenda agenda(store, spec,
                  Sequence(spec, studies.front(), *experiment.study, experiment.trials,
                           experiment.run.metrics.front()),
                  Budget(spec, 0), ranks * cores_of_rank);
    state.counters["busy"] = share_busy(agenda, *experiment.study);
  }
}

BENCHMARK(busy_cores)->Iterations(1)->UseRealTime();

}  // namespace
}  // namespace gridwalk
