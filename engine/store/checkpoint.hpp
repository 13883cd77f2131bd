#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <optional>
#include <stop_token>
#include <vector>

#include "engine/study/trial.hpp"
#include "kernels/neural/training.hpp"

namespace gridwalk {

/// What the checkpoints of one run have in common.
struct CheckpointRules {
  std::filesystem::path folder;
  /// The run's fingerprint, so that no task takes up a fit of other data.
  std::uint64_t run = 0;
  /// A task that is not stopped writes no sooner than this, so most tasks never do.
  double least_interval = 60;
  /// A task's time limit, over all its starts.
  double task_seconds = std::numeric_limits<double>::infinity();
};

/// Keeps the networks that one task trains in a file, so that the task can outlast its job.
///
/// The file is written when the task is stopped, and otherwise after 100 times as long as the last
/// write took. It holds the fit under way and those before it, so a task must always make its fits
/// in the same order. A file that cannot be read or written costs time, and fails no task.
class Checkpoint {
 public:
  Checkpoint(const CheckpointRules& rules, std::uint64_t key, std::stop_source stop);

  /// For fits that any one of several tasks may make. Call it before `attach`.
  void use_key(std::uint64_t key) { key_ = key; }

  /// Takes over the stopping of the task's next fit, and gives the state to start it from, if any.
  std::optional<TrainingState> attach(TrainingOptions& options);

  /// What a stopwatch around the fits since the last call has missed: their training in earlier
  /// starts, less the time spent on the file.
  Timing take_missed_time();

  /// The losses at the pruner's rungs so far, which are kept with the fits.
  RungLosses& curve() { return curve_; }

  /// The task's time in earlier starts.
  double earlier_seconds() const { return earlier_seconds_; }

  /// The file, if there is one. It may go once the task's result is in the journal.
  std::optional<std::filesystem::path> file() const;

 private:
  struct KeptFit {
    TrainingState state;
    Timing spent;
  };

  std::filesystem::path path() const;
  void read();
  void write(const TrainingState& state);
  void between_steps(const TrainingState& state);
  /// Stops the clock of the fit for the length of some work on the file.
  void off_the_clock(const std::function<void()>& work);

  const CheckpointRules& rules_;
  std::uint64_t key_;
  std::stop_source stop_;
  double start_ = steady_seconds();
  double earlier_seconds_ = 0;
  RungLosses curve_;
  std::vector<KeptFit> fits_;
  /// The fit under way is the last of these.
  std::size_t attached_ = 0;
  std::optional<Stopwatch> stopwatch_;
  Timing missed_;
  bool has_file_ = false;
  bool has_news_ = false;
  std::uint64_t steps_seen_ = 0;
  double last_write_ = start_;
  std::optional<double> write_seconds_;
};

/// When the newest checkpoint in a folder was written.
std::optional<std::filesystem::file_time_type> latest_checkpoint(
    const std::filesystem::path& folder);

}  // namespace gridwalk
