#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/report/ranking.hpp"
#include "engine/store/store.hpp"
#include "engine/study/spec.hpp"

namespace gridwalk {

/// A task that is still to run.
struct Errand {
  const Trial* trial = nullptr;
  int fold = 0;
  bool for_predictions = false;
};

/// What a run has left to do, and what becomes of each result.
///
/// Held-out predictions stay in memory until their trial is complete. Only those of a trial that
/// `output.predictions` then chooses reach the journal. If a kill took some, their tasks run again
/// at the end.
class Agenda {
 public:
  /// Numbers and records the trials that the store does not have yet.
  Agenda(Store& store, std::vector<Trial> trials, const Spec& spec);

  /// The tasks that can start now, each given once.
  std::vector<Errand> take_ready();

  void record(TaskRecord task);
  void flush() { store_.flush(); }

  bool has_work() const { return outstanding_ > 0; }
  bool has_ready() const { return !ready_.empty(); }
  std::size_t tasks_done() const { return total_ - outstanding_; }
  std::size_t tasks() const { return total_; }
  /// Of the work that this start found left, by cost.
  double share_done() const { return cost_done_ / cost_; }

  std::vector<CompleteTrial> complete_trials() const;

 private:
  void schedule(const Errand& errand);
  void schedule_missing_predictions();
  /// Whether the trial is now among the chosen. Those that are not lose their predictions.
  bool compete(const TrialEntry& entry);
  void drop_predictions(const TrialEntry& entry);
  bool is_chosen(const TrialEntry& entry) const;

  Store& store_;
  std::string keep_;
  Metric metric_;
  /// By contest.
  std::map<std::string, std::vector<Standing>> chosen_;
  std::vector<Errand> ready_;
  std::size_t total_ = 0;
  std::size_t outstanding_ = 0;
  double cost_ = 0;
  double cost_done_ = 0;
  bool has_checked_predictions_ = false;
};

}  // namespace gridwalk
