#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "engine/study/sources.hpp"
#include "engine/study/trial.hpp"

namespace gridwalk {

/// One start of a run.
struct RunRecord {
  /// The keys of the spec that scores depend on. With the sources, these must match to resume.
  TextMap conditions;
  std::vector<Source> sources;
  /// The first ranks the trials.
  std::vector<Metric> metrics;
  bool is_steered = false;
  Texts notes;
  /// The result file's attributes: study, spec, versions and the like.
  TextMap attributes;
};

/// Where a task ran.
struct Placement {
  int rank = 0;
  std::string host;
  std::string cpu;
  std::string instruction_set;
  int threads = 1;
  /// The other tasks that were running on the rank as it started.
  int beside = 0;
};

struct TaskRecord {
  std::uint64_t trial_key = 0;
  int fold = 0;
  /// Empty if the task is complete.
  std::string error;
  /// The machine failed it, as by having too little memory, so the next start tries again.
  bool may_retry = false;
  /// The time limit that it failed by, or 0. Only a longer one is worth another try.
  double passed_limit = 0;
  /// Its outcome comes with held-out predictions, whether or not they were kept.
  bool predicts = false;
  Outcome outcome;
  Placement placement;
  /// Seconds since 1970, and the whole task's length.
  double started = 0;
  double seconds = 0;
};

/// The held-out predictions of a task whose trial is, for now, one of the chosen.
struct HeldOutRecord {
  std::uint64_t trial_key = 0;
  int fold = 0;
  Bytes held_out;
};

/// A trial, timed again alone. A later record of the same trial replaces it.
struct RetimedRecord {
  std::uint64_t trial_key = 0;
  /// For each repeat, the mean over the folds.
  std::vector<double> train_seconds;
  std::vector<double> predict_seconds;
  Placement placement;
};

/// Trials of a steered search that have no result, and were chosen in the light of a failure that
/// is to be tried again. They count as never chosen, so no result file holds this record.
struct WithdrawalRecord {
  std::vector<std::uint64_t> trial_keys;
};

/// The order of these types, and of their fields in archive.hpp, is part of the stored format.
using Record =
    std::variant<RunRecord, Trial, TaskRecord, HeldOutRecord, RetimedRecord, WithdrawalRecord>;

}  // namespace gridwalk
