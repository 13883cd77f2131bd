#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "engine/study/setting.hpp"
#include "engine/study/stopwatch.hpp"
#include "kernels/core/bytes.hpp"

namespace gridwalk {

struct Metric {
  std::string name;
  bool higher_is_better = true;

  bool operator==(const Metric&) const = default;
};

/// By the name of the metric. One that is undefined on the rows at hand is NaN.
using Scores = std::map<std::string, double, std::less<>>;

/// How a study will score a setting under one split, and what each fold will take.
struct TrialShape {
  std::string split = "none";
  int folds = 1;
  std::int64_t rows = 0;
  /// A rough guess at seconds. Tasks start longest first, and `plan` scales it by a measurement.
  double cost = 1;
  /// Beyond the loaded data.
  double memory_bytes = 0;
  /// Why the trial cannot run on this data, if so.
  std::string skipped;
  /// Something that the user should hear once, such as a split that had to change.
  std::string note;
};

/// One setting under one split.
struct Trial {
  /// A hash of the setting and the split.
  std::uint64_t key = 0;
  /// The label in result tables. It is given once, and nothing computed depends on it.
  std::int64_t number = 0;
  std::string block;
  /// Holds `model` and `threads`, the study's parameters and the model's.
  Setting setting;
  /// The part of the setting that says what is predicted.
  Setting target;
  bool is_baseline = false;
  TrialShape shape;

  const std::string& model() const { return setting.text("model"); }
  int threads() const { return static_cast<int>(setting.integer("threads")); }
};

/// One trial on one fold.
struct Task {
  Trial trial;
  int fold = 0;
  /// From the spec's seed and the task's key alone, so it is the same on any rank.
  std::uint64_t seed = 0;
  /// The trial's threads, or all of the rank's cores if those are fewer.
  int threads = 1;
  /// The task has been scored, and runs again only for its held-out predictions.
  bool for_predictions = false;
};

/// What a task measured.
struct Outcome {
  Scores scores;
  /// On rows set aside from the training part; the score of choosing comes from these.
  Scores validation;
  Timing train;
  Timing predict;
  std::int64_t train_rows = 0;
  std::int64_t test_rows = 0;
  std::int64_t epochs = 0;
  std::int64_t iterations = 0;
  /// Anything that `summarise` needs from every task. It is always stored, so keep it small.
  Bytes details;
  /// Held-out predictions, in the study's own form. Only the chosen trials' are kept.
  Bytes held_out;
};

/// A trial with an outcome for each of its folds.
struct CompleteTrial {
  const Trial* trial = nullptr;
  std::vector<const Outcome*> folds;
  /// `output.predictions` chose it, so its outcomes have `held_out`.
  bool has_predictions = false;
};

}  // namespace gridwalk
