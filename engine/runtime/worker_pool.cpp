#include "engine/runtime/worker_pool.hpp"

#include <utility>

#include "engine/runtime/limits.hpp"
#include "engine/runtime/scheduler.hpp"
#include "engine/study/host.hpp"
#include "kernels/core/instruction_set.hpp"
#include "kernels/core/stop.hpp"

namespace gridwalk {
namespace {

/// A batch that has run this long was misjudged, and gives back its other tasks for idle cores.
constexpr double longest_batch_seconds = 8 * Scheduler::batch_seconds;

double seconds_since_1970() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace

WorkerPool::WorkerPool(const Study& study, const Machine& machine, int rank)
    : study_(study),
      processors_(machine.processors),
      placement_{.rank = rank,
                 .host = host_name(),
                 .cpu = processor_name(),
                 .instruction_set = instruction_set()} {
  for (int core = 0; core < machine.cores; ++core) {
    threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
  }
}

void WorkerPool::submit(Assignment assignment) {
  {
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(std::move(assignment));
  }
  has_work_.notify_one();
}

Report WorkerPool::collect(std::chrono::microseconds patience) {
  std::unique_lock lock(mutex_);
  has_ended_.wait_for(lock, patience, [&] { return !report_.batches.empty(); });
  return std::exchange(report_, {});
}

void WorkerPool::halt() {
  for (std::jthread& thread : threads_) {
    thread.request_stop();
  }
  threads_.clear();
}

void WorkerPool::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (has_work_.wait(lock, stop, [&] { return !waiting_.empty(); }) && !stop.stop_requested()) {
    const Assignment assignment = std::move(waiting_.front());
    waiting_.pop_front();
    ++running_;
    lock.unlock();
    const BatchEnd end = run_batch(assignment, stop);
    lock.lock();
    --running_;
    report_.batches.push_back(end);
    has_ended_.notify_one();
  }
}

BatchEnd WorkerPool::run_batch(const Assignment& assignment, const std::stop_token& stop) {
  use_threads(assignment.tasks.front().threads, processors_);
  const double start = steady_seconds();
  BatchEnd end{.batch = assignment.batch};
  for (const Task& task : assignment.tasks) {
    if (stop.stop_requested() || end.seconds > longest_batch_seconds) {
      break;
    }
    try {
      TaskRecord record = run_task(task, running_ - 1, stop);
      const std::scoped_lock lock(mutex_);
      report_.tasks.push_back(std::move(record));
    } catch (const Stopped&) {
      break;
    }
    ++end.tasks_run;
    end.seconds = steady_seconds() - start;
  }
  return end;
}

TaskRecord WorkerPool::run_task(const Task& task, int beside, const std::stop_token& stop) const {
  TaskRecord record{.trial_key = task.trial.key,
                    .fold = task.fold,
                    .placement = placement_,
                    .started = seconds_since_1970()};
  record.placement.threads = task.threads;
  record.placement.beside = beside;
  const double start = steady_seconds();
  try {
    record.outcome = study_.run(task, stop);
    record.predicts = !record.outcome.held_out.empty();
  } catch (const std::bad_alloc&) {
    record.error = "out of memory";
    record.may_retry = true;
  } catch (...) {
    // However a library reports an interruption, it is no fault of the trial.
    throw_if_stopped(stop);
    record.error = current_failure().what();
    if (record.error.empty()) {
      record.error = "failed with no message";
    }
  }
  record.seconds = steady_seconds() - start;
  return record;
}

}  // namespace gridwalk
