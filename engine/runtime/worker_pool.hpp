#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "engine/runtime/machine.hpp"
#include "engine/runtime/messages.hpp"
#include "engine/study/study.hpp"

namespace gridwalk {

/// A rank's worker threads. It runs whatever it is given at once: the scheduler has seen to it
/// that the cores and memory are there.
class WorkerPool {
 public:
  WorkerPool(const Study& study, const Machine& machine, int rank);

  void submit(Assignment assignment);

  /// Waits until a batch ends, or at most this long, and takes what has finished.
  Report collect(std::chrono::microseconds patience);

  /// Stops the running tasks, which leave no result, and waits for the threads.
  void halt();

 private:
  void serve(const std::stop_token& stop);
  BatchEnd run_batch(const Assignment& assignment, const std::stop_token& stop);
  TaskRecord run_task(const Task& task, int beside, const std::stop_token& stop) const;

  const Study& study_;
  std::vector<int> processors_;
  Placement placement_;
  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::condition_variable has_ended_;
  std::deque<Assignment> waiting_;
  std::atomic<int> running_ = 0;
  Report report_;
  std::vector<std::jthread> threads_;
};

}  // namespace gridwalk
