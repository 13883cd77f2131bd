#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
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

/// NaN if there is none of that name.
double score_in(const Scores& scores, std::string_view metric);

/// Higher is better, whatever the metric. An undefined score is the lowest.
double merit_of(double score, const Metric& metric);

/// By rung: a number of epochs on the first fold, or `whole_fold`. A loss is minus the merit.
using RungLosses = std::map<std::int64_t, double>;
constexpr std::int64_t whole_fold = std::numeric_limits<std::int64_t>::max();

/// The bars that a trial must clear on its first fold. They are fixed before it starts.
struct Pruning {
  Metric metric;
  /// Empty if the trial is never pruned.
  RungLosses worst_allowed;

  /// Adds the scores' loss to the curve, and says whether the trial goes on past this rung.
  bool passes(std::int64_t rung, const Scores& scores, RungLosses& curve) const;
};

/// The fold that trains on all others and tests on the rows that a steered search set aside.
constexpr int final_fold = -1;

/// The folds from this one downwards train on all rows and test on none. Each gives one piece of
/// the model that is stored.
constexpr int first_refit_fold = -2;

/// How a study will score a setting under one split, and what each fold will take.
struct TrialShape {
  std::string split = "none";
  int folds = 1;
  std::int64_t rows = 0;
  /// A rough guess at seconds. Tasks start longest first, and `plan` scales it by a measurement.
  double cost = 1;
  /// Beyond the loaded data.
  double memory_bytes = 0;
  int gpus = 0;
  /// A fold's test rows for each of its training rows; 0 for the usual 1 / (folds - 1).
  double test_share = 0;
  /// The study has set rows aside, as the spec `is_steered`, and can run `final_fold`.
  bool has_rows_aside = false;
  /// Why the trial cannot run on this data, if so.
  std::string skipped;
  /// Something that the user should hear once, such as a split that had to change.
  std::string note;

  double overlap() const { return test_share > 0 ? test_share : 1.0 / (folds - 1); }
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
  Pruning pruning;

  /// Its other folds wait until the first has passed.
  bool is_staged() const { return !pruning.worst_allowed.empty(); }
  const std::string& model() const { return setting.text("model"); }
  int threads() const { return static_cast<int>(setting.integer("threads")); }
};

/// Trials are compared only with those of the same target and split, which share this name.
std::string contest_of(const Trial& trial);

class Checkpoint;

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
  /// The devices that are this task's alone, as CUDA_VISIBLE_DEVICES names them.
  Texts gpus;
  /// Where a long fit keeps its state between starts. It may be null.
  Checkpoint* checkpoint = nullptr;

  bool is_refit() const { return fold <= first_refit_fold; }
  /// Of a refit, from 0.
  int piece() const { return first_refit_fold - fold; }

  /// Whether a study that trains in epochs should ask `trial.pruning` after this one.
  bool is_rung(std::int64_t epoch) const {
    return fold == 0 && trial.pruning.worst_allowed.contains(epoch);
  }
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
  /// The work done, counted and never timed, where it was not the shape's stated cost.
  std::optional<double> cost;
  /// By epoch. There are no validation losses if the fit had no validation rows.
  std::vector<double> training_losses;
  std::vector<double> validation_losses;
  RungLosses curve;
  bool is_pruned = false;
  /// Anything that `summarise` needs from every task. It is always stored, so keep it small.
  Bytes details;
  /// Held-out predictions, in the study's own form. Only the chosen trials' are kept.
  Bytes held_out;
  /// From a refit: its piece of the model, with all that predicting needs, in the study's own form.
  Bytes model;
};

/// A trial with an outcome for each of its folds.
struct CompleteTrial {
  const Trial* trial = nullptr;
  std::vector<const Outcome*> folds;
  /// `output.predictions` chose it, so its outcomes have `held_out`.
  bool has_predictions = false;
};

}  // namespace gridwalk
