#include <algorithm>
#include <iostream>
#include <utility>

#include <fmt/format.h>

#include "engine/cli/model_commands.hpp"
#include "engine/report/console.hpp"
#include "engine/report/ranking.hpp"
#include "engine/report/refit_tables.hpp"
#include "engine/report/render.hpp"
#include "engine/runtime/recorded_run.hpp"
#include "engine/runtime/retiming.hpp"
#include "engine/store/store.hpp"
#include "engine/study/error.hpp"

namespace gridwalk {
namespace {

void require_finished_run(const History& history, const std::string& file) {
  if (!history.damage.empty() || !history.ledger.run()) {
    throw InputError(file + ": its journal is damaged; the run's own command repairs it");
  }
  if (!history.file_is_finished || history.file_is_behind) {
    throw InputError(file + ": its run is unfinished, so its front may change; resume the run");
  }
}

/// Of every target and split, by the sweep's own timings. The winner too, which a tie can put off
/// it.
std::vector<Trial> front_trials(const Ledger& ledger) {
  const Metric& metric = ledger.run().value().metrics.front();
  std::vector<Trial> trials;
  for (const Contest& contest : contests_in(ledger.trials())) {
    const std::vector<Standing> front = pareto_front(standings_of(contest, metric));
    for (const Standing& standing : front) {
      trials.push_back(standing.entry->trial);
    }
    const TrialEntry* winner = winner_of(contest, metric);
    if (!front.empty() && !std::ranges::contains(front, winner, &Standing::entry)) {
      trials.push_back(winner->trial);
    }
  }
  // The order of a front follows the clock, and that of the rounds should not.
  std::ranges::sort(trials, {}, &Trial::number);
  return trials;
}

}  // namespace

void retime(const RetimeOptions& options, const std::vector<StudyDefinition>& studies,
            const std::stop_token& stop) {
  const std::string& file = options.source.spec;
  require_result_file(file);
  Store store(file);
  require_finished_run(store.history(), file);
  Ledger& ledger = store.ledger();
  const std::vector<Trial> trials = front_trials(ledger);
  if (trials.empty()) {
    throw InputError(file + ": it has no complete trial with a score, so there is no front");
  }
  const Spec spec = recorded_spec(ledger.run().value(), options.source, studies);
  const Machine machine = survey_alone(options.allowance);
  Experiment experiment;
  try {
    experiment = reload_experiment(ledger.run().value(), spec, find_study(studies, spec.study),
                                   {machine.cores, stop});
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{}: the run's data cannot be had: {}. If it has moved, give it as --data",
                    file, error.what()));
  }

  say(fmt::format("Trials on the front: {}. Repeats of each, after a warm-up: {}.", trials.size(),
                  options.repeats));
  std::vector<RetimedRecord> records =
      time_again({*experiment.study, trials, spec.seed, options.repeats, machine, stop});
  const auto repeats = std::ssize(records.front().train_seconds);
  if (repeats == 0) {
    throw Failure(ExitStatus::stopped, "stopped within the first repeat; the file is as it was");
  }
  // Past the journal, so that a kill cannot leave the run looking unfinished.
  for (RetimedRecord& record : records) {
    ledger.apply(std::move(record));
  }
  const Table table = retimed_table(ledger);
  store.amend(table);
  render(std::cout, table, Format::table);
  if (repeats < options.repeats) {
    throw Failure(
        ExitStatus::stopped,
        fmt::format("stopped after {} of {} repeats, which are stored", repeats, options.repeats));
  }
}

}  // namespace gridwalk
