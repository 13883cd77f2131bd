#include "engine/runtime/retiming.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "engine/report/console.hpp"
#include "engine/runtime/limits.hpp"
#include "engine/search/trials.hpp"
#include "engine/study/error.hpp"
#include "engine/study/host.hpp"
#include "kernels/core/instruction_set.hpp"
#include "kernels/core/random.hpp"
#include "kernels/core/stop.hpp"

namespace gridwalk {
namespace {

/// Means over a trial's folds, as in the `trials` table.
struct FoldSeconds {
  double train = 0;
  double predict = 0;
};

class Retiming {
 public:
  explicit Retiming(const RetimingRequest& request) : request_(request), machine_(request.machine) {
    for (const Trial& trial : request.trials) {
      total_ += 1 + static_cast<std::size_t>(request.repeats) * trial.shape.folds;
    }
  }

  /// Round 0 is the warm-up. The times are in the order of the trials.
  std::vector<FoldSeconds> run_round(int round) {
    // Work that tasks share counts as training, so it is timed afresh too.
    use_threads(machine_.cores, machine_.processors);
    SoloTeam alone;
    request_.study.prepare(request_.trials, alone, {machine_.cores, request_.stop});
    std::vector<std::uint32_t> order(request_.trials.size());
    std::iota(order.begin(), order.end(), 0);
    Random(request_.seed).keyed(round).shuffle(order);
    std::vector<FoldSeconds> times(order.size());
    for (const std::uint32_t index : order) {
      const Trial& trial = request_.trials[index];
      const int folds = round == 0 ? 1 : trial.shape.folds;
      for (int fold = 0; fold < folds; ++fold) {
        const Outcome outcome = run_fold(trial, fold);
        times[index].train += outcome.train.wall_seconds / folds;
        times[index].predict += outcome.predict.wall_seconds / folds;
      }
    }
    return times;
  }

  int threads_of(const Trial& trial) const { return std::min(trial.threads(), machine_.cores); }

 private:
  Outcome run_fold(const Trial& trial, int fold) {
    throw_if_stopped(request_.stop);
    if (trial.shape.gpus > std::ssize(machine_.gpus)) {
      throw InputError(fmt::format("trial {} needs {} GPUs, and CUDA_VISIBLE_DEVICES names {}",
                                   trial.number, trial.shape.gpus, machine_.gpus.size()));
    }
    Task task = make_task(trial, fold, request_.seed);
    task.threads = threads_of(trial);
    task.gpus.assign(machine_.gpus.begin(), machine_.gpus.begin() + trial.shape.gpus);
    // This spares the second fit for the score of choosing, which is never timed.
    task.for_predictions = true;
    use_threads(task.threads, machine_.processors);
    Outcome outcome = request_.study.run(task, request_.stop);
    ++done_;
    progress_.update(done_, total_, static_cast<double>(done_) / total_);
    return outcome;
  }

  const RetimingRequest& request_;
  const Machine& machine_;
  Progress progress_;
  std::size_t total_ = 0;
  std::size_t done_ = 0;
};

}  // namespace

std::vector<RetimedRecord> time_again(const RetimingRequest& request) {
  Retiming retiming(request);
  Placement place{
      .host = host_name(), .cpu = processor_name(), .instruction_set = instruction_set()};
  std::vector<RetimedRecord> records;
  for (const Trial& trial : request.trials) {
    place.threads = retiming.threads_of(trial);
    records.push_back({.trial_key = trial.key, .placement = place});
  }
  try {
    retiming.run_round(0);
    for (int round = 1; round <= request.repeats; ++round) {
      for (auto record = records.begin(); const FoldSeconds times : retiming.run_round(round)) {
        record->train_seconds.push_back(times.train);
        record->predict_seconds.push_back(times.predict);
        ++record;
      }
    }
  } catch (const std::exception&) {
    // However a library reports an interruption, the rounds before it stand.
    if (!request.stop.stop_requested()) {
      throw;
    }
  }
  return records;
}

}  // namespace gridwalk
