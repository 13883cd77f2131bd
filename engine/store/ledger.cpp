#include "engine/store/ledger.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include <fmt/format.h>

#include "engine/store/archive.hpp"
#include "engine/store/frames.hpp"
#include "engine/study/error.hpp"
#include "engine/study/hash.hpp"

namespace gridwalk {
namespace {

bool is_recorded(const TrialEntry& entry) {
  return !entry.trial.setting.values.empty();
}

std::string condition(const RunRecord& run, const std::string& key) {
  const auto found = run.conditions.find(key);
  return found == run.conditions.end() ? "not set" : found->second;
}

const Source* first_not_in(const std::vector<Source>& some, const std::vector<Source>& others) {
  const auto found = std::ranges::find_if(
      some, [&](const Source& source) { return !std::ranges::binary_search(others, source); });
  return found == some.end() ? nullptr : &*found;
}

}  // namespace

std::string difference_between(const RunRecord& earlier, const RunRecord& now) {
  TextMap keys = earlier.conditions;
  keys.insert(now.conditions.begin(), now.conditions.end());
  Texts order{"study"};
  for (const auto& [key, value] : keys) {
    order.push_back(key);
  }
  for (const std::string& key : order) {
    if (condition(earlier, key) != condition(now, key)) {
      return fmt::format("there {} is {}, and here {}", key, condition(earlier, key),
                         condition(now, key));
    }
  }
  if (const Source* added = first_not_in(now.sources, earlier.sources)) {
    const bool was_read = std::ranges::contains(earlier.sources, added->name, &Source::name);
    return fmt::format("the data file {} {}", added->name, was_read ? "has changed" : "is new");
  }
  const Source* gone = first_not_in(earlier.sources, now.sources);
  return fmt::format("the data file {} is gone", gone != nullptr ? gone->name : "of a repeat");
}

std::uint64_t fingerprint_of(const RunRecord& run) {
  return stable_hash(pack(run.conditions, run.sources));
}

std::string_view to_text(TrialState state) {
  constexpr std::array names{"unfinished", "complete", "pruned", "failed", "skipped"};
  return names.at(static_cast<std::size_t>(state));
}

TrialState TrialEntry::state() const {
  if (!trial.shape.skipped.empty()) {
    return TrialState::skipped;
  }
  const auto first = tasks.find(0);
  const bool has_first = first != tasks.end();
  if (has_first && first->second.outcome.is_pruned) {
    return TrialState::pruned;
  }
  const bool fell_at_first = trial.is_staged() && has_first && !first->second.error.empty();
  if (std::ssize(tasks) < trial.shape.folds && !fell_at_first) {
    return TrialState::unfinished;
  }
  const auto has_failed = [](const auto& task) { return !task.second.error.empty(); };
  return std::ranges::any_of(tasks, has_failed) ? TrialState::failed : TrialState::complete;
}

bool TrialEntry::has_result() const {
  return !std::ranges::all_of(tasks | std::views::values, &TaskRecord::may_retry);
}

std::string TrialEntry::reason() const {
  for (const auto& [fold, task] : tasks) {
    if (!task.error.empty()) {
      return fmt::format("fold {}: {}", fold, task.error);
    }
  }
  return trial.shape.skipped;
}

std::vector<std::size_t> Ledger::replay(std::string_view frames) {
  return read_frames(frames, [&](FrameKind kind, std::string_view payload) {
    if (kind != FrameKind::record) {
      return;
    }
    std::uint64_t fingerprint = 0;
    Record record;
    unpack(payload, fingerprint, record);
    if (fingerprint_.value_or(fingerprint) != fingerprint) {
      throw InputError("its journal belongs to another run; move the journal away");
    }
    fingerprint_ = fingerprint;
    apply(std::move(record));
  });
}

void Ledger::begin(const RunRecord& run) {
  const std::uint64_t fingerprint = fingerprint_of(run);
  if (fingerprint_.value_or(fingerprint) != fingerprint) {
    throw InputError(
        fmt::format("it holds a different run: {}. Choose another --out",
                    run_ ? difference_between(*run_, run) : "its data or spec differ"));
  }
  fingerprint_ = fingerprint;
  run_ = run;
}

void Ledger::apply(Record record) {
  std::visit([&](auto& kind) { add(std::move(kind)); }, record);
}

void Ledger::add(RunRecord run) {
  run_ = std::move(run);
}

void Ledger::add(Trial trial) {
  TrialEntry& entry = entries_[trial.key];
  // With no setting it would still pass for unrecorded, and be listed again by each later record.
  if (!is_recorded(entry) && !trial.setting.values.empty()) {
    entry.trial = std::move(trial);
    const auto comes_before = [&](const TrialEntry* other) {
      return other->trial.number <= entry.trial.number;
    };
    in_order_.insert(std::find_if(in_order_.rbegin(), in_order_.rend(), comes_before).base(),
                     &entry);
  }
}

void Ledger::add(TaskRecord task) {
  auto& [trial, tasks, final_task, refits, retimed] = entries_[task.trial_key];
  const int fold = task.fold;
  if (fold <= first_refit_fold) {
    if (!refits.contains(fold) || !refits.at(fold).error.empty()) {
      refits[fold] = std::move(task);
    }
  } else if (fold == final_fold) {
    if (!final_task || !final_task->error.empty()) {
      final_task = std::move(task);
    }
  } else if (!tasks.contains(fold) || tasks.at(fold).may_retry) {
    tasks[fold] = std::move(task);
  }
}

void Ledger::add(HeldOutRecord record) {
  auto& tasks = entries_[record.trial_key].tasks;
  if (tasks.contains(record.fold)) {
    tasks.at(record.fold).outcome.held_out = std::move(record.held_out);
  }
}

void Ledger::add(RetimedRecord record) {
  TrialEntry& entry = entries_[record.trial_key];
  entry.retimed = std::move(record);
}

void Ledger::add(const WithdrawalRecord& record) {
  for (const std::uint64_t key : record.trial_keys) {
    // The trial may have been chosen again since, and the result file may hold its result.
    TrialEntry& entry = entries_[key];
    if (!entry.has_result()) {
      entry = {};
    }
  }
  std::erase_if(in_order_, [](const TrialEntry* entry) { return !is_recorded(*entry); });
}

std::string Ledger::encode(const Record& record) const {
  return pack(fingerprint_.value(), record);
}

std::string Ledger::compacted() const {
  std::string frames;
  append_frame(frames, FrameKind::record, encode(run_.value()));
  for (const TrialEntry* entry : trials()) {
    append_frame(frames, FrameKind::record, encode(entry->trial));
    for (const auto& [fold, task] : entry->tasks) {
      append_frame(frames, FrameKind::record, encode(task));
    }
    if (entry->final_task) {
      append_frame(frames, FrameKind::record, encode(*entry->final_task));
    }
    for (const auto& [fold, task] : entry->refits) {
      append_frame(frames, FrameKind::record, encode(task));
    }
    if (entry->retimed) {
      append_frame(frames, FrameKind::record, encode(*entry->retimed));
    }
  }
  // With a frame behind it, damage to the last record cannot pass for a cut-off end.
  append_frame(frames, FrameKind::closed, {});
  return frames;
}

TrialEntry* Ledger::find(std::uint64_t trial_key) {
  const auto found = entries_.find(trial_key);
  return found != entries_.end() && is_recorded(found->second) ? &found->second : nullptr;
}

}  // namespace gridwalk
