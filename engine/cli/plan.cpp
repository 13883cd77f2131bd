#include <algorithm>
#include <condition_variable>
#include <iostream>
#include <map>
#include <thread>

#include <fmt/format.h>

#include "engine/cli/commands.hpp"
#include "engine/report/console.hpp"
#include "engine/runtime/experiment.hpp"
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

/// The trials of one block and model.
struct Family {
  std::vector<const Trial*> trials;
  TimeEstimate core_time;
  double longest_epoch_seconds = 0;
  double memory_bytes = 0;
  std::int64_t tasks = 0;
};

/// Times one task, and gives the seconds that it took for each unit of cost.
double probe(const Study& study, const Family& family, const Spec& spec, const Machine& machine) {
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

void estimate(Family& family, const Study& study, const Spec& spec, const Machine& machine) {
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
    family.longest_epoch_seconds = std::max(family.longest_epoch_seconds, task->epoch_seconds);
    family.memory_bytes = std::max(family.memory_bytes, trial->shape.memory_bytes);
    family.tasks += trial->shape.folds;
  }
}

std::string range_text(const TimeEstimate& time) {
  return fmt::format("{} to {}", format_duration(time.least_seconds),
                     format_duration(time.most_seconds));
}

void print_line(std::string_view text) {
  std::cout << printable(text) << '\n';
}

void print_skipped(const std::vector<Trial>& trials) {
  std::map<std::string, int> by_reason;
  for (const Trial& trial : trials) {
    ++by_reason[trial.shape.skipped];
  }
  by_reason.erase("");
  for (const auto& [reason, count] : by_reason) {
    print_line(fmt::format("Trials skipped: {}, since {}.", count, reason));
  }
}

}  // namespace

void plan(const Spec& spec, const StudyDefinition& definition, const Allowance& allowance) {
  const Machine machine = survey_alone(allowance);
  const Resources resources{.threads = machine.cores};
  Experiment experiment = load_experiment(spec, definition, resources);
  std::ranges::for_each(experiment.run.notes, print_line);
  require_a_runnable_trial(experiment.trials);
  if (experiment.trials.empty()) {
    print_line("The parts that the spec names have no trials. A run takes about as long as this.");
    return;
  }
  print_skipped(experiment.trials);
  std::vector<Trial>& trials = experiment.trials;
  std::erase_if(trials, [](const Trial& trial) { return !trial.shape.skipped.empty(); });

  Stopwatch stopwatch(machine.cores);
  SoloTeam alone;
  experiment.study->prepare(trials, alone, resources);
  const double shared_seconds = stopwatch.lap().cpu_seconds;
  const double data_bytes = resident_memory_bytes();

  std::map<std::tuple<bool, std::string, std::string>, Family> families;
  for (const Trial& trial : trials) {
    families[{trial.is_baseline, trial.block, trial.model()}].trials.push_back(&trial);
  }
  TableBuilder table("plan");
  Family all{.core_time = {shared_seconds, shared_seconds}};
  for (auto& [name, family] : families) {
    estimate(family, *experiment.study, spec, machine);
    table.row().set("block", std::get<1>(name)).set("model", std::get<2>(name));
    table.set("trials", std::ssize(family.trials)).set("tasks", family.tasks);
    table.set("core time", range_text(family.core_time));
    table.set("largest task", format_bytes(family.memory_bytes));
    if (family.longest_epoch_seconds > 0) {
      table.set("longest epoch", format_duration(family.longest_epoch_seconds));
    }
    all.core_time.least_seconds += family.core_time.least_seconds;
    all.core_time.most_seconds += family.core_time.most_seconds;
    all.memory_bytes = std::max(all.memory_bytes, family.memory_bytes);
  }
  std::cout << '\n';
  render(std::cout, table.finish(), Format::table);
  std::cout << fmt::format("\n{} They can fill {} cores.\n", count_trials(trials),
                           cores_filled(spec, trials));
  if (spec.is_steered) {
    print_line("Results steer this search, so the estimate is for unpruned trials like its own.");
  }
  std::cout << fmt::format("Core-hours on this machine: {:.2g} to {:.2g} ({}).\n",
                           all.core_time.least_seconds / 3600, all.core_time.most_seconds / 3600,
                           range_text(all.core_time));
  std::cout << fmt::format("Memory of a rank: {} for the data, and up to {} for each task.\n",
                           format_bytes(data_bytes), format_bytes(all.memory_bytes));
}

}  // namespace gridwalk
