#include "engine/runtime/coordinator.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "engine/report/console.hpp"
#include "engine/study/error.hpp"

namespace gridwalk {
namespace {

using namespace std::chrono_literals;

/// Paces a main thread: quick while things happen, and ever slower while nothing does.
class Pace {
 public:
  explicit Pace(const World& world) : world_(world) {}

  void note_activity() { last_activity_ = steady_seconds(); }

  std::chrono::microseconds pause() {
    if (world_.size() == 1) {
      return 20ms;  // Only a signal or a time limit can come unannounced.
    }
    return polling_pause(world_.is_transferring() ? 1e-3 : steady_seconds() - last_activity_);
  }

 private:
  const World& world_;
  double last_activity_ = steady_seconds();
};

class Coordinator {
 public:
  Coordinator(World& world, WorkerPool& pool, Agenda& agenda, std::vector<Capacity> ranks,
              const Crashes& crashes)
      : world_(world),
        pool_(pool),
        agenda_(agenda),
        crashes_(crashes),
        scheduler_(std::move(ranks)),
        pace_(world),
        ranks_at_work_(world.size() - 1) {}

  void run(const std::stop_token& stop) {
    Progress progress;
    while (agenda_.has_work() && !is_stopping_ && !stop.stop_requested() &&
           !agenda_.budget().is_past_deadline()) {
      queue_ready_tasks();
      dispatch();
      // The cores have their next tasks before the last ones' results are written.
      record_results();
      if (!scheduler_.is_idle() && agenda_.has_work()) {
        listen(agenda_.has_ready() ? 0us : pace_.pause());
      }
      progress.update(agenda_.tasks_done(), agenda_.tasks(), agenda_.share_done());
    }
  }

  /// It uses no store, so it cannot fail as the store has.
  void halt_all() {
    for (int rank = 1; rank < world_.size(); ++rank) {
      world_.send(rank, encode(Assignment{}));
    }
    pool_.halt();
    listen(0us);
    while (ranks_at_work_ > 0) {
      listen(pace_.pause());
    }
  }

  void record_results() {
    for (TaskRecord& task : std::exchange(results_, {})) {
      agenda_.record(std::move(task));
    }
    agenda_.flush();
    for (const std::string& file : std::exchange(spent_checkpoints_, {})) {
      std::error_code on_another_disk;
      std::filesystem::remove(file, on_another_disk);
    }
  }

  double share_busy() const { return scheduler_.share_busy(steady_seconds() - start_); }

 private:
  /// True if the job has crashed too often to run again.
  bool fail_for_crashes(const Job& job) {
    if (crashes_.size() == 0) {
      return false;
    }
    const Task task = agenda_.task_of(job);
    const std::string verdict = crashes_.verdict(task.trial.key, task.fold);
    if (!verdict.empty()) {
      results_.push_back({.trial_key = task.trial.key, .fold = task.fold, .error = verdict});
    }
    return !verdict.empty();
  }

  void queue_ready_tasks() {
    for (const Job& job : agenda_.take_ready()) {
      if (!fail_for_crashes(job) && !scheduler_.add(job)) {
        const Task task = agenda_.task_of(job);
        const std::string gpus = job.gpus > 0 ? fmt::format(" and {} GPUs", job.gpus) : "";
        const std::string cause = fmt::format("needs about {}{}, more than any rank has free",
                                              format_bytes(job.memory_bytes), gpus);
        // As a failure it would steer the search by the machine that it happened to run on.
        if (agenda_.is_steered()) {
          throw InputError(fmt::format("trial {} {}; the search resumes where there is room",
                                       task.trial.number, cause));
        }
        results_.push_back(
            {.trial_key = task.trial.key, .fold = task.fold, .error = cause, .may_retry = true});
      }
    }
  }

  void dispatch() {
    while (const std::optional<Batch> batch = scheduler_.next()) {
      Assignment assignment{.batch = batch->id};
      for (const Job& job : batch->jobs) {
        assignment.tasks.push_back(agenda_.task_of(job));
      }
      if (batch->rank == 0) {
        pool_.submit(std::move(assignment));
      } else {
        world_.send(batch->rank, encode(assignment));
      }
    }
  }

  void listen(std::chrono::microseconds patience) {
    take(pool_.collect(patience));
    while (const std::optional<std::string> message = world_.receive()) {
      take(decode<Report>(*message));
    }
  }

  void take(Report report) {
    if (report.has_news()) {
      pace_.note_activity();
    }
    std::ranges::move(report.tasks, std::back_inserter(results_));
    std::ranges::move(report.spent_checkpoints, std::back_inserter(spent_checkpoints_));
    for (const BatchEnd& end : report.batches) {
      scheduler_.finish(end.batch, end.tasks_run, end.seconds);
    }
    is_stopping_ |= report.wants_stop;
    ranks_at_work_ -= report.is_last ? 1 : 0;
  }

  World& world_;
  WorkerPool& pool_;
  Agenda& agenda_;
  const Crashes& crashes_;
  Scheduler scheduler_;
  Pace pace_;
  std::vector<TaskRecord> results_;
  Texts spent_checkpoints_;
  double start_ = steady_seconds();
  int ranks_at_work_;
  bool is_stopping_ = false;
};

}  // namespace

double coordinate(World& world, WorkerPool& pool, Agenda& agenda, std::vector<Capacity> ranks,
                  const Crashes& crashes, const std::stop_token& stop) {
  Coordinator coordinator(world, pool, agenda, std::move(ranks), crashes);
  try {
    coordinator.run(stop);
    // The launcher may kill the ranks before the slowest of them has halted.
    coordinator.record_results();
  } catch (...) {
    coordinator.halt_all();
    throw;
  }
  coordinator.halt_all();
  coordinator.record_results();
  return coordinator.share_busy();
}

void work_for_coordinator(World& world, WorkerPool& pool, const std::stop_token& stop) {
  Pace pace(world);
  bool has_asked_to_stop = false;
  while (true) {
    Report report = pool.collect(pace.pause());
    report.wants_stop = stop.stop_requested() && !std::exchange(has_asked_to_stop, true);
    if (report.has_news()) {
      world.send(0, encode(report));
      pace.note_activity();
    }
    while (const std::optional<std::string> message = world.receive()) {
      auto assignment = decode<Assignment>(*message);
      if (assignment.tasks.empty()) {
        pool.halt();
        report = pool.collect(0us);
        report.is_last = true;
        world.send(0, encode(report));
        return;
      }
      pool.submit(std::move(assignment));
    }
  }
}

}  // namespace gridwalk
