#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/report/ranking.hpp"
#include "engine/store/store.hpp"

namespace gridwalk {

/// Decides whose held-out predictions are kept, as `output.predictions` says.
///
/// A task's predictions stay in memory until its trial is finished. They reach the journal only if
/// the trial is then among the chosen, and are dropped when it no longer is.
class KeptPredictions {
 public:
  /// Goes through the trials that the store already has.
  KeptPredictions(Store& store, std::string keep);

  /// Takes over the predictions of a task that has just been recorded.
  void add(TrialEntry& entry, int fold, Bytes held_out);

  /// Whether they are wanted and were lost, to a kill or an earlier choice.
  bool are_missing(const TrialEntry& entry, const TaskRecord& task) const;

 private:
  /// Whether the complete trial is now among the chosen.
  bool compete(const TrialEntry& entry);
  void drop(const TrialEntry& entry);

  Store& store_;
  std::string keep_;
  Metric metric_;
  /// By contest.
  std::map<std::string, std::vector<Standing>> chosen_;
};

}  // namespace gridwalk
