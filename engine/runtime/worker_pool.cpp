#include "engine/runtime/worker_pool.hpp"

#include <system_error>
#include <utility>

#include "engine/report/console.hpp"
#include "engine/runtime/limits.hpp"
#include "engine/runtime/refit.hpp"
#include "engine/runtime/scheduler.hpp"
#include "engine/study/calendar_time.hpp"
#include "engine/study/host.hpp"
#include "engine/study/passing_error.hpp"
#include "kernels/core/instruction_set.hpp"
#include "kernels/core/stop.hpp"

namespace gridwalk {
namespace {

/// A batch that has run this long was misjudged, and gives back its other tasks for idle cores.
constexpr double longest_batch_seconds = 8 * Scheduler::batch_seconds;

/// Whether the exception being handled came from the machine, rather than from the trial.
bool may_pass() {
  try {
    throw;
  } catch (const std::exception& error) {
    return dynamic_cast<const PassingError*>(&error) != nullptr ||
           dynamic_cast<const std::system_error*>(&error) != nullptr ||
           dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  } catch (...) {
    return false;
  }
}

}  // namespace

WorkerPool::WorkerPool(const Study& study, const Machine& machine, int rank, CheckpointRules rules)
    : study_(study),
      processors_(machine.processors),
      placement_{.rank = rank,
                 .host = host_name(),
                 .cpu = processor_name(),
                 .instruction_set = instruction_set()},
      rules_(std::move(rules)),
      crash_handler_(rules_.folder),
      free_gpus_(machine.gpus) {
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
  for (auto& [deadline, source] : deadlines_) {
    if (deadline > steady_seconds()) {
      break;
    }
    source.request_stop();
  }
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
    Assignment assignment = std::move(waiting_.front());
    waiting_.pop_front();
    const Texts gpus(free_gpus_.end() - assignment.tasks.front().trial.shape.gpus,
                     free_gpus_.end());
    free_gpus_.resize(free_gpus_.size() - gpus.size());
    for (Task& task : assignment.tasks) {
      task.gpus = gpus;
    }
    lock.unlock();
    const BatchEnd end = run_batch(assignment, stop);
    lock.lock();
    free_gpus_.insert(free_gpus_.end(), gpus.begin(), gpus.end());
    report_.batches.push_back(end);
    has_ended_.notify_one();
  }
}

BatchEnd WorkerPool::run_batch(Assignment& assignment, const std::stop_token& stop) {
  use_threads(assignment.tasks.front().threads, processors_);
  const double start = steady_seconds();
  BatchEnd end{.batch = assignment.batch};
  for (Task& task : assignment.tasks) {
    if (stop.stop_requested() || end.seconds > longest_batch_seconds) {
      break;
    }
    try {
      run_task(task, stop);
      ++end.tasks_run;
    } catch (const Stopped&) {
      end.seconds = steady_seconds() - start;
      break;
    }
    end.seconds = steady_seconds() - start;
  }
  return end;
}

void WorkerPool::run_task(Task& task, const std::stop_token& stop) {
  TaskRecord record{.trial_key = task.trial.key,
                    .fold = task.fold,
                    .placement = placement_,
                    .started = seconds_since_1970()};
  record.placement.threads = task.threads;
  std::stop_source own;
  const std::stop_callback pass_on(stop, [&] { own.request_stop(); });
  const double start = steady_seconds();
  std::unique_lock lock(mutex_);
  record.placement.beside = static_cast<int>(deadlines_.size());
  const auto deadline = deadlines_.emplace(start + rules_.task_seconds, own);
  lock.unlock();
  Checkpoint checkpoint(rules_, task.seed, own);
  task.checkpoint = &checkpoint;
  try {
    const Blame blame(task);
    record.outcome = task.is_refit() ? refit_to_store(study_, task, own.get_token())
                                     : study_.run(task, own.get_token());
    record.predicts = !record.outcome.held_out.empty();
  } catch (...) {
    record_failure(record, own.stop_requested());
  }
  task.checkpoint = nullptr;
  record.seconds = checkpoint.earlier_seconds() + steady_seconds() - start;
  lock.lock();
  deadlines_.erase(deadline);
  if (!record.error.empty()) {
    // However a library reports an interruption, it is no fault of the trial.
    throw_if_stopped(stop);
  }
  // A task that will be tried again can go on from where it was.
  if (const auto file = checkpoint.file(); file && !record.may_retry) {
    report_.spent_checkpoints.push_back(*file);
  }
  report_.tasks.push_back(std::move(record));
}

void WorkerPool::record_failure(TaskRecord& record, bool is_out_of_time) const {
  const Failure failure = current_failure();
  const std::string cause = failure.what();
  if (is_out_of_time) {
    record.error = "passed its time limit of " + format_duration(rules_.task_seconds);
    if (failure.status() != ExitStatus::stopped) {
      record.error += ": " + cause;
    }
    record.passed_limit = rules_.task_seconds;
    record.may_retry = true;
    return;
  }
  record.error = cause.empty() ? "failed with no message" : cause;
  record.may_retry = may_pass();
}

}  // namespace gridwalk
