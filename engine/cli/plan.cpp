#include <algorithm>
#include <iostream>
#include <map>

#include <fmt/format.h>

#include "engine/cli/commands.hpp"
#include "engine/report/console.hpp"
#include "engine/runtime/estimate.hpp"

namespace gridwalk {
namespace {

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
  const auto [families, all, shared_seconds, data_bytes] =
      estimate_sweep(experiment, spec, machine);
  const std::vector<Trial>& trials = experiment.trials;
  TableBuilder table("plan");
  for (const auto& [name, family] : families) {
    table.row().set("block", std::get<1>(name)).set("model", std::get<2>(name));
    table.set("trials", std::ssize(family.trials)).set("tasks", family.tasks);
    table.set("core time", range_text(family.core_time));
    table.set("largest task", format_bytes(family.memory_bytes));
    if (family.longest_epoch_seconds > 0) {
      table.set("longest epoch", format_duration(family.longest_epoch_seconds));
    }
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
