#include "engine/runtime/agenda.hpp"

#include <algorithm>
#include <utility>

#include "engine/runtime/refit.hpp"
#include "engine/search/trials.hpp"

namespace gridwalk {
namespace {

/// Judges a first fold that ran to its end by the last of its trial's thresholds.
void judge_whole_fold(const Trial& trial, TaskRecord& task) {
  Outcome& outcome = task.outcome;
  if (trial.is_staged() && task.fold == 0 && trial.shape.folds > 1 && task.error.empty() &&
      !outcome.is_pruned) {
    outcome.is_pruned = !trial.pruning.passes(whole_fold, outcome.scores, outcome.curve);
  }
}

}  // namespace

Agenda::Agenda(Store& store, const Spec& spec, Sequence sequence, Budget budget, int cores)
    : store_(store),
      spec_(spec),
      sequence_(std::move(sequence)),
      budget_(budget),
      most_outstanding_(spec.has_budget() ? 2 * static_cast<std::size_t>(cores) : SIZE_MAX),
      retries_(store, spec, budget.task_seconds()),
      predictions_(store, spec.output.text("predictions")) {
  for (const TrialEntry* entry : store.ledger().trials()) {
    for (const auto& [fold, task] : entry->tasks) {
      budget_.charge(task);
    }
  }
  advance();
}

void Agenda::advance() {
  while (!is_closing_ && cut_short_by_.empty() && outstanding_ < most_outstanding_) {
    std::optional<Trial> trial = sequence_.next(std::bind_front(&Agenda::attempt_of, this));
    if (!trial) {
      break;
    }
    if (!trial->is_baseline && store_.ledger().find(trial->key) == nullptr) {
      cut_short_by_ = budget_.exhausted();
    }
    if (cut_short_by_.empty()) {
      open(*std::move(trial));
    }
  }
  if (!has_work() && !std::exchange(is_closing_, true)) {
    schedule_refits();
    schedule_closing_tasks();
  }
}

void Agenda::open(Trial trial) {
  Ledger& ledger = store_.ledger();
  const std::uint64_t key = trial.key;
  if (ledger.find(key) == nullptr) {
    trial.number = ledger.next_number();
    store_.record(std::move(trial));
  }
  TrialEntry& entry = *ledger.find(key);
  retries_.reopen(entry);
  total_ += entry.tasks.size();
  trials_with_work_ += entry.state() == TrialState::unfinished ? 1 : 0;
  schedule_folds(entry);
}

void Agenda::schedule_folds(const TrialEntry& entry) {
  const Trial& trial = entry.trial;
  const int folds = trial.is_staged() && !entry.tasks.contains(0) ? 1 : trial.shape.folds;
  for (int fold = 0; fold < folds && entry.state() == TrialState::unfinished; ++fold) {
    if (!entry.tasks.contains(fold)) {
      schedule({&trial, fold});
    }
  }
}

void Agenda::schedule(const Errand& errand, double growth) {
  const Trial& trial = *errand.trial;
  // The oldest trial holds up a steered search, so there it goes first, and not the longest.
  ready_.push_back({.id = errands_.size(),
                    .cost = growth * trial.shape.cost,
                    .threads = trial.threads(),
                    .memory_bytes = growth * trial.shape.memory_bytes,
                    .gpus = trial.shape.gpus,
                    .turn = spec_.is_steered || spec_.has_budget() ? trial.number : 0});
  errands_.push_back(errand);
  ++total_;
  ++outstanding_;
  cost_ += trial.shape.cost;
}

void Agenda::schedule_refits() {
  Ledger& ledger = store_.ledger();
  const ModelChoice choice =
      model_to_store(ledger, sequence_.study(), spec_).value_or(ModelChoice());
  for (const TrialEntry* entry : ledger.trials()) {
    if (entry != choice.entry && !entry->refits.empty()) {
      ledger.find(entry->trial.key)->refits.clear();
    }
  }
  if (choice.entry == nullptr || !choice.shape.obstacle.empty()) {
    return;
  }
  for (int fold = first_refit_fold; fold > first_refit_fold - choice.shape.pieces; --fold) {
    const auto done = choice.entry->refits.find(fold);
    if (done == choice.entry->refits.end() || !done->second.error.empty()) {
      schedule({&choice.entry->trial, fold}, choice.shape.growth);
    }
  }
}

void Agenda::schedule_closing_tasks() {
  const std::vector<const TrialEntry*>& entries = store_.ledger().trials();
  std::vector<const TrialEntry*> finalists;
  for (const TrialEntry* entry : entries) {
    for (const auto& [fold, task] : entry->tasks) {
      if (predictions_.are_missing(*entry, task)) {
        schedule({&entry->trial, fold, true});
      }
    }
    if (entry->trial.is_baseline && entry->state() == TrialState::complete) {
      finalists.push_back(entry);
    }
  }
  if (!spec_.is_steered) {
    return;
  }
  for (const Contest& contest : contests_in(entries)) {
    finalists.push_back(winner_of(contest, store_.ledger().run()->metrics.front()));
  }
  for (const TrialEntry* entry : finalists) {
    // No trial was chosen in the light of this task, so after a failure it can run again.
    if (entry->trial.shape.has_rows_aside &&
        (!entry->final_task || !entry->final_task->error.empty())) {
      schedule({&entry->trial, final_fold});
    }
  }
}

std::optional<Attempt> Agenda::attempt_of(std::uint64_t trial_key) {
  const TrialEntry& entry = *store_.ledger().find(trial_key);
  const TrialState state = entry.state();
  if (state == TrialState::unfinished) {
    return {};
  }
  Attempt attempt{.proposal = {entry.trial.block, entry.trial.setting},
                  .ending = state == TrialState::pruned ? Ending::pruned : Ending::failed};
  if (entry.tasks.contains(0)) {
    attempt.curve = entry.tasks.at(0).outcome.curve;
  }
  if (state == TrialState::complete) {
    attempt.ending = Ending::complete;
    // The objectives are the first metrics.
    const std::size_t count = std::max<std::size_t>(1, spec_.search.texts("objectives").size());
    for (const Metric& metric : std::span(store_.ledger().run()->metrics).first(count)) {
      attempt.losses.push_back(-standing_of(entry, metric).merit);
    }
  }
  return attempt;
}

std::vector<Job> Agenda::take_ready() {
  return std::exchange(ready_, {});
}

Task Agenda::task_of(const Job& job) const {
  const Errand& errand = errands_[job.id];
  Task task = make_task(*errand.trial, errand.fold, spec_.seed);
  task.threads = job.threads;
  task.for_predictions = errand.for_predictions;
  return task;
}

void Agenda::record(TaskRecord task) {
  TrialEntry& entry = *store_.ledger().find(task.trial_key);
  const int fold = task.fold;
  Bytes held_out = std::exchange(task.outcome.held_out, {});
  --outstanding_;
  cost_done_ += entry.trial.shape.cost;
  budget_.charge(task);
  if (entry.tasks.contains(fold)) {
    store_.record(HeldOutRecord{entry.trial.key, fold, std::move(held_out)});
    return;
  }
  if (task.error.empty() && spec_.has_objective("cost")) {
    task.outcome.scores.emplace("cost", task.outcome.cost.value_or(entry.trial.shape.cost));
  }
  judge_whole_fold(entry.trial, task);
  store_.record(std::move(task));
  if (fold >= 0) {
    predictions_.add(entry, fold, std::move(held_out));
  }
  if (fold == 0 && entry.trial.is_staged()) {
    schedule_folds(entry);
  }
  advance();
}

double Agenda::share_done() const {
  const double opened = trials_with_work_;
  return cost_done_ / cost_ * opened / (opened + (is_closing_ ? 0 : sequence_.left()));
}

std::vector<CompleteTrial> Agenda::complete_trials() const {
  std::vector<CompleteTrial> complete;
  for (const TrialEntry* entry : store_.ledger().trials()) {
    if (entry->state() != TrialState::complete) {
      continue;
    }
    // Only the chosen still have predictions.
    CompleteTrial& added = complete.emplace_back(CompleteTrial{&entry->trial, {}, true});
    for (const auto& [fold, task] : entry->tasks) {
      added.folds.push_back(&task.outcome);
      added.has_predictions &= !task.outcome.held_out.empty();
    }
  }
  return complete;
}

}  // namespace gridwalk
