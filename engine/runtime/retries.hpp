#pragma once

#include <cstdint>

#include "engine/store/store.hpp"
#include "engine/study/spec.hpp"

namespace gridwalk {

/// Which failed tasks of earlier starts run again: those that the machine or a user's program
/// failed, or a shorter time limit.
///
/// Where results steer, a failure must stand once a trial that was chosen in its light has a
/// result. The search goes back to the first that need not, so a start at which every task failed,
/// as for want of a module, costs it nothing.
class Retries {
 public:
  /// Withdraws the trials that the search is to choose afresh.
  Retries(Store& store, const Spec& spec, double task_seconds);

  /// Drops the trial's tasks that are to run again.
  void reopen(TrialEntry& entry) const;

 private:
  bool may_pass(const TaskRecord& task) const;

  double task_seconds_;
  /// The failures of trials with a lower number stand.
  std::int64_t first_trial_ = 0;
};

}  // namespace gridwalk
