#include "engine/runtime/kept_predictions.hpp"

#include <algorithm>
#include <utility>

namespace gridwalk {
namespace {

bool includes(const std::vector<Standing>& standings, const TrialEntry* entry) {
  return std::ranges::contains(standings, entry, &Standing::entry);
}

}  // namespace

KeptPredictions::KeptPredictions(Store& store, std::string keep)
    : store_(store), keep_(std::move(keep)), metric_(store.ledger().run()->metrics.front()) {
  for (const TrialEntry* entry : store.ledger().trials()) {
    if (entry->state() == TrialState::complete) {
      compete(*entry);
    }
  }
}

void KeptPredictions::add(TrialEntry& entry, int fold, Bytes held_out) {
  if (keep_ != "none") {
    entry.tasks.at(fold).outcome.held_out = std::move(held_out);
  }
  const TrialState state = entry.state();
  if (state == TrialState::complete && compete(entry)) {
    for (auto& [number, task] : entry.tasks) {
      if (!task.outcome.held_out.empty()) {
        store_.record(HeldOutRecord{entry.trial.key, number, std::move(task.outcome.held_out)});
      }
    }
  } else if (state != TrialState::unfinished) {
    drop(entry);
  }
}

bool KeptPredictions::are_missing(const TrialEntry& entry, const TaskRecord& task) const {
  if (!task.predicts || !task.outcome.held_out.empty()) {
    return false;
  }
  if (keep_ == "all") {
    return entry.state() == TrialState::complete;
  }
  const auto contest = chosen_.find(contest_of(entry.trial));
  return contest != chosen_.end() && includes(contest->second, &entry);
}

bool KeptPredictions::compete(const TrialEntry& entry) {
  if (keep_ == "all") {
    return true;
  }
  if (keep_ == "none" || entry.trial.is_baseline) {
    drop(entry);
    return false;
  }
  std::vector<Standing>& chosen = chosen_[contest_of(entry.trial)];
  std::vector<Standing> rivals = std::exchange(chosen, {});
  rivals.push_back(standing_of(entry, metric_));
  chosen =
      keep_ == "front" ? pareto_front(rivals) : std::vector{std::ranges::min(rivals, ranks_before)};
  for (const Standing& rival : rivals) {
    if (!includes(chosen, rival.entry)) {
      drop(*rival.entry);
    }
  }
  return includes(chosen, &entry);
}

void KeptPredictions::drop(const TrialEntry& entry) {
  for (auto& [fold, task] : store_.ledger().find(entry.trial.key)->tasks) {
    task.outcome.held_out = Bytes();
  }
}

}  // namespace gridwalk
