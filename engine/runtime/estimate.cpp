#include "engine/runtime/estimate.hpp"

#include <algorithm>
#include <condition_variable>
#include <thread>

#include <fmt/format.h>

#include "engine/report/console.hpp"
#include "engine/runtime/limits.hpp"
#include "engine/search/trials.hpp"

namespace gridwalk {
namespace {

using namespace std::chrono_literals;

/// The costliest trial up to this is timed: long enough to be like the rest, and short to wait for.
constexpr double probe_cost = 0.3;
constexpr auto probe_patience = 5s;
/// One timed task foretells the others of its model to about this factor.
constexpr double probe_error = 2;

/// Times one task, and gives the seconds that it took for each unit of cost.
double probe(const Study& study, const Workload& family, const Spec& spec, const Machine& machine) {
  const Trial& trial = *std::ranges::max(family.trials, {}, [](const Trial* candidate) {
    const double cost = candidate->shape.cost;
    return cost <= probe_cost ? cost : -cost;
  });
  Task task = make_task(trial, 0, spec.seed);
  task.threads = std::min(task.threads, machine.cores);
  task.gpus = machine.gpus;
  use_threads(task.threads, machine.processors);
  std::stop_source deadline;
  const std::jthread timer([&](const std::stop_token& cancelled) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, cancelled, probe_patience, [] { return false; });
    deadline.request_stop();
  });
  const double start = steady_seconds();
  const auto rate = [&] { return (steady_seconds() - start) / std::max(trial.shape.cost, 1e-9); };
  try {
    study.run(task, deadline.get_token());
    return rate();
  } catch (const std::exception& error) {
    if (!deadline.stop_requested()) {
      say(fmt::format("A trial of {} failed: {}", trial.model(), error.what()));
    }
    // A task that did not end says only that the stated cost is no overestimate.
    return std::max(1.0, rate());
  }
}

void estimate_family(Workload& family, const Study& study, const Spec& spec,
                     const Machine& machine) {
  std::optional<double> seconds_per_cost;
  for (const Trial* trial : family.trials) {
    std::optional<TimeEstimate> task = study.estimate(*trial);
    if (!task) {
      if (!seconds_per_cost) {
        seconds_per_cost = probe(study, family, spec, machine);
      }
      const double seconds = trial->shape.cost * *seconds_per_cost;
      task = {.least_seconds = seconds / probe_error, .most_seconds = seconds * probe_error};
    }
    const int cores_times_tasks = trial->threads() * trial->shape.folds;
    family.core_time.least_seconds += task->least_seconds * cores_times_tasks;
    family.core_time.most_seconds += task->most_seconds * cores_times_tasks;
    family.longest_task_seconds = std::max(family.longest_task_seconds, task->most_seconds);
    family.longest_epoch_seconds = std::max(family.longest_epoch_seconds, task->epoch_seconds);
    family.memory_bytes = std::max(family.memory_bytes, trial->shape.memory_bytes);
    family.tasks += trial->shape.folds;
  }
}

}  // namespace

SweepEstimate estimate_sweep(Experiment& experiment, const Spec& spec, const Machine& machine) {
  std::vector<Trial>& trials = experiment.trials;
  std::erase_if(trials, [](const Trial& trial) { return !trial.shape.skipped.empty(); });
  Stopwatch stopwatch(machine.cores);
  SoloTeam alone;
  experiment.study->prepare(trials, alone, {.threads = machine.cores});
  SweepEstimate sweep{.shared_seconds = stopwatch.lap().cpu_seconds,
                      .data_bytes = resident_memory_bytes()};
  Workload& all = sweep.all;
  all.core_time = {sweep.shared_seconds, sweep.shared_seconds};
  for (const Trial& trial : trials) {
    sweep.families[{trial.is_baseline, trial.block, trial.model()}].trials.push_back(&trial);
    all.trials.push_back(&trial);
  }
  for (auto& [name, family] : sweep.families) {
    estimate_family(family, *experiment.study, spec, machine);
    all.tasks += family.tasks;
    all.core_time.least_seconds += family.core_time.least_seconds;
    all.core_time.most_seconds += family.core_time.most_seconds;
    all.longest_task_seconds = std::max(all.longest_task_seconds, family.longest_task_seconds);
    all.memory_bytes = std::max(all.memory_bytes, family.memory_bytes);
  }
  return sweep;
}

}  // namespace gridwalk
