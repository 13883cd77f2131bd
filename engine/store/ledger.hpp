#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/node_hash_map.h>

#include "engine/store/records.hpp"

namespace gridwalk {

/// A hash of all that must match for two starts to be one run.
std::uint64_t fingerprint_of(const RunRecord& run);

/// The first way in which two runs of different fingerprints differ, for a message.
std::string difference_between(const RunRecord& earlier, const RunRecord& now);

enum class TrialState { unfinished, complete, pruned, failed, skipped };

std::string_view to_text(TrialState state);

/// A trial and what is known of its tasks.
struct TrialEntry {
  Trial trial;
  /// By fold.
  std::map<int, TaskRecord> tasks;
  /// On the rows set aside. Only a winner and its baselines have one.
  std::optional<TaskRecord> final_task;
  /// By fold. Only the trial whose model is stored has any.
  std::map<int, TaskRecord> refits;
  std::optional<RetimedRecord> retimed;

  TrialState state() const;
  /// Whether any fold has a score, or a failure that another try would only repeat.
  bool has_result() const;
  /// Why it failed or was skipped, or empty.
  std::string reason() const;
};

/// All that is known of a run. It is rebuilt by replaying records, any number of times over: the
/// first result of each task stands.
class Ledger {
 public:
  Ledger() = default;
  /// It cannot be copied, as it points into itself.
  Ledger(Ledger&&) = default;

  /// Applies the intact records in a journal's bytes, and returns the offsets of any damage.
  std::vector<std::size_t> replay(std::string_view frames);

  /// Starts or resumes. Throws InputError, with the difference, if the records so far came from
  /// other data or conditions.
  void begin(const RunRecord& run);

  void apply(Record record);

  /// The record as the journal holds it. Each carries a hash of the run's conditions and data, so
  /// that it cannot be mistaken for another run's even if damage takes the run's own record.
  std::string encode(const Record& record) const;

  /// Frames whose replay gives this ledger.
  std::string compacted() const;

  /// That of the last start, if any.
  const std::optional<RunRecord>& run() const { return run_; }

  /// In the order of their numbers.
  const std::vector<const TrialEntry*>& trials() const { return in_order_; }

  /// Null if the trial has not been recorded.
  TrialEntry* find(std::uint64_t trial_key);

  std::int64_t next_number() const {
    return in_order_.empty() ? 0 : in_order_.back()->trial.number + 1;
  }

 private:
  void add(RunRecord run);
  void add(Trial trial);
  void add(TaskRecord task);
  void add(HeldOutRecord record);
  void add(RetimedRecord record);
  void add(const WithdrawalRecord& record);

  std::optional<RunRecord> run_;
  std::optional<std::uint64_t> fingerprint_;
  /// By key. Tasks whose trial was lost to damage wait here, in an entry with no setting.
  absl::node_hash_map<std::uint64_t, TrialEntry> entries_;
  std::vector<const TrialEntry*> in_order_;
};

}  // namespace gridwalk
