#include "engine/runtime/retries.hpp"

#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>

namespace gridwalk {

Retries::Retries(Store& store, const Spec& spec, double task_seconds)
    : task_seconds_(task_seconds) {
  if (!spec.is_steered) {
    return;
  }
  const std::int64_t lag = spec.search.integer("lag");
  const auto passes = std::bind_front(&Retries::may_pass, this);
  const std::vector<const TrialEntry*>& entries = store.ledger().trials();
  for (const TrialEntry* entry : entries) {
    if (entry->has_result()) {
      first_trial_ = entry->trial.number - lag + 1;
    }
  }
  const auto first_retried = std::ranges::find_if(entries, [&](const TrialEntry* entry) {
    return entry->trial.number >= first_trial_ &&
           std::ranges::any_of(entry->tasks | std::views::values, passes);
  });
  WithdrawalRecord withdrawal;
  for (const TrialEntry* entry : std::ranges::subrange(first_retried, entries.end())) {
    if (entry->trial.number - (*first_retried)->trial.number >= lag) {
      withdrawal.trial_keys.push_back(entry->trial.key);
    }
  }
  if (!withdrawal.trial_keys.empty()) {
    store.record(std::move(withdrawal));
  }
}

void Retries::reopen(TrialEntry& entry) const {
  if (entry.trial.number >= first_trial_) {
    std::erase_if(entry.tasks, [&](const auto& done) { return may_pass(done.second); });
  }
}

bool Retries::may_pass(const TaskRecord& task) const {
  return task.may_retry && task.passed_limit < task_seconds_;
}

}  // namespace gridwalk
