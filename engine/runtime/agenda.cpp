#include "engine/runtime/agenda.hpp"

#include <algorithm>
#include <utility>

namespace gridwalk {
namespace {

bool includes(const std::vector<Standing>& standings, const TrialEntry* entry) {
  return std::ranges::count(standings, entry, &Standing::entry) > 0;
}

}  // namespace

Agenda::Agenda(Store& store, std::vector<Trial> trials, const Spec& spec)
    : store_(store),
      keep_(spec.output.text("predictions")),
      metric_(store.ledger().run()->metrics.front()) {
  Ledger& ledger = store.ledger();
  for (Trial& trial : trials) {
    const std::uint64_t key = trial.key;
    if (ledger.find(key) == nullptr) {
      trial.number = ledger.next_number();
      store.record(std::move(trial));
    }
    TrialEntry& entry = *ledger.find(key);
    std::erase_if(entry.tasks, [](const auto& task) { return task.second.may_retry; });
    for (int fold = 0; entry.trial.shape.skipped.empty() && fold < entry.trial.shape.folds;
         ++fold) {
      if (entry.tasks.contains(fold)) {
        ++total_;
      } else {
        schedule({&entry.trial, fold});
      }
    }
  }
  for (const TrialEntry* entry : ledger.trials()) {
    if (entry->state() == TrialState::complete) {
      compete(*entry);
    }
  }
  schedule_missing_predictions();
}

void Agenda::schedule(const Errand& errand) {
  ready_.push_back(errand);
  ++total_;
  ++outstanding_;
  cost_ += errand.trial->shape.cost;
}

void Agenda::schedule_missing_predictions() {
  if (has_work() || std::exchange(has_checked_predictions_, true)) {
    return;
  }
  for (const TrialEntry* entry : store_.ledger().trials()) {
    for (const auto& [fold, task] : entry->tasks) {
      if (task.predicts && task.outcome.held_out.empty() && is_chosen(*entry)) {
        schedule({&entry->trial, fold, true});
      }
    }
  }
}

std::vector<Errand> Agenda::take_ready() {
  return std::exchange(ready_, {});
}

void Agenda::record(TaskRecord task) {
  TrialEntry& entry = *store_.ledger().find(task.trial_key);
  const int fold = task.fold;
  Bytes held_out = std::exchange(task.outcome.held_out, {});
  --outstanding_;
  cost_done_ += entry.trial.shape.cost;
  if (entry.tasks.contains(fold)) {
    store_.record(HeldOutRecord{entry.trial.key, fold, std::move(held_out)});
    return;
  }
  store_.record(std::move(task));
  if (keep_ != "none") {
    entry.tasks.at(fold).outcome.held_out = std::move(held_out);
  }
  if (entry.state() == TrialState::failed) {
    drop_predictions(entry);
  } else if (entry.state() == TrialState::complete && compete(entry)) {
    for (auto& [number, done] : entry.tasks) {
      if (!done.outcome.held_out.empty()) {
        store_.record(HeldOutRecord{entry.trial.key, number, std::move(done.outcome.held_out)});
      }
    }
  }
  schedule_missing_predictions();
}

bool Agenda::compete(const TrialEntry& entry) {
  if (keep_ == "all") {
    return true;
  }
  if (keep_ == "none" || entry.trial.is_baseline) {
    drop_predictions(entry);
    return false;
  }
  std::vector<Standing>& chosen = chosen_[contest_of(entry.trial)];
  std::vector<Standing> rivals = std::exchange(chosen, {});
  rivals.push_back(standing_of(entry, metric_));
  chosen =
      keep_ == "front" ? pareto_front(rivals) : std::vector{std::ranges::min(rivals, ranks_before)};
  for (const Standing& rival : rivals) {
    if (!includes(chosen, rival.entry)) {
      drop_predictions(*rival.entry);
    }
  }
  return includes(chosen, &entry);
}

void Agenda::drop_predictions(const TrialEntry& entry) {
  for (auto& [fold, task] : store_.ledger().find(entry.trial.key)->tasks) {
    task.outcome.held_out = Bytes();
  }
}

bool Agenda::is_chosen(const TrialEntry& entry) const {
  if (keep_ == "all") {
    return entry.state() == TrialState::complete;
  }
  const auto contest = chosen_.find(contest_of(entry.trial));
  return contest != chosen_.end() && includes(contest->second, &entry);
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
