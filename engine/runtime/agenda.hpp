#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/runtime/budget.hpp"
#include "engine/runtime/kept_predictions.hpp"
#include "engine/runtime/retries.hpp"
#include "engine/runtime/scheduler.hpp"
#include "engine/search/sequence.hpp"
#include "engine/store/store.hpp"

namespace gridwalk {

/// What a run has left to do, and what becomes of each result.
///
/// It opens the sequence's trials as results and the budget allow. Once they are done come the
/// closing tasks: predictions that are wanted and missing, the winners on the rows set aside, and
/// the refit of the model to store.
class Agenda {
 public:
  /// The store must have begun its run. With a budget, trials open only as `cores` need them.
  Agenda(Store& store, const Spec& spec, Sequence sequence, Budget budget, int cores);

  /// The jobs that can start now, each given once.
  std::vector<Job> take_ready();
  Task task_of(const Job& job) const;

  void record(TaskRecord task);
  void flush() { store_.flush(); }

  bool has_work() const { return outstanding_ > 0; }
  bool has_ready() const { return !ready_.empty(); }
  bool is_steered() const { return spec_.is_steered; }
  const Budget& budget() const { return budget_; }
  /// The key of the budget that kept a trial from opening, or empty.
  const std::string& cut_short_by() const { return cut_short_by_; }

  /// Of the trials opened so far.
  std::size_t tasks() const { return total_; }
  std::size_t tasks_done() const { return total_ - outstanding_; }
  /// Of the work that this start found left, roughly.
  double share_done() const;

  std::vector<CompleteTrial> complete_trials() const;

 private:
  struct Errand {
    const Trial* trial = nullptr;
    int fold = 0;
    bool for_predictions = false;
  };

  void advance();
  void open(Trial trial);
  void schedule_folds(const TrialEntry& entry);
  void schedule(const Errand& errand, double growth = 1);
  void schedule_refits();
  void schedule_closing_tasks();
  std::optional<Attempt> attempt_of(std::uint64_t trial_key);

  Store& store_;
  const Spec& spec_;
  Sequence sequence_;
  Budget budget_;
  std::size_t most_outstanding_;
  Retries retries_;
  KeptPredictions predictions_;
  /// By the id of their job.
  std::vector<Errand> errands_;
  std::vector<Job> ready_;
  std::string cut_short_by_;
  bool is_closing_ = false;
  std::size_t total_ = 0;
  std::size_t outstanding_ = 0;
  std::size_t trials_with_work_ = 0;
  double cost_ = 0;
  double cost_done_ = 0;
};

}  // namespace gridwalk
