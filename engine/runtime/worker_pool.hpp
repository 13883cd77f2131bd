#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "engine/runtime/crashes.hpp"
#include "engine/runtime/machine.hpp"
#include "engine/runtime/messages.hpp"
#include "engine/store/checkpoint.hpp"
#include "engine/study/study.hpp"

namespace gridwalk {

/// A rank's worker threads. It runs whatever it is given at once: the scheduler has seen to it
/// that the cores and memory are there.
class WorkerPool {
 public:
  /// A task that runs past the rules' `task_seconds` is stopped by the next `collect`, and fails.
  WorkerPool(const Study& study, const Machine& machine, int rank, CheckpointRules rules);

  void submit(Assignment assignment);

  /// Waits until a batch ends, or at most this long, and takes what has finished.
  Report collect(std::chrono::microseconds patience);

  /// Stops the running tasks, which leave no result, and waits for the threads.
  void halt();

 private:
  void serve(const std::stop_token& stop);
  BatchEnd run_batch(Assignment& assignment, const std::stop_token& stop);
  /// Adds its result to the report.
  void run_task(Task& task, const std::stop_token& stop);
  void record_failure(TaskRecord& record, bool is_out_of_time) const;

  const Study& study_;
  std::vector<int> processors_;
  Placement placement_;
  CheckpointRules rules_;
  CrashHandler crash_handler_;
  std::mutex mutex_;
  Texts free_gpus_;
  /// Of the running tasks.
  std::multimap<double, std::stop_source> deadlines_;
  std::condition_variable_any has_work_;
  std::condition_variable has_ended_;
  std::deque<Assignment> waiting_;
  Report report_;
  std::vector<std::jthread> threads_;
};

}  // namespace gridwalk
