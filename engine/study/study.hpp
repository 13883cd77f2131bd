#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "engine/study/parameter.hpp"
#include "engine/study/sources.hpp"
#include "engine/study/spec.hpp"
#include "engine/study/table.hpp"
#include "engine/study/trial.hpp"
#include "kernels/core/team.hpp"

namespace gridwalk {

/// What a step outside the tasks may use of its rank.
struct Resources {
  int threads = 1;
  std::stop_token stop;
};

/// The time that one task will take on this machine.
struct TimeEstimate {
  double least_seconds = 0;
  double most_seconds = 0;
  /// 0 for a model that has no epochs.
  double epoch_seconds = 0;
};

/// How a study fits a trial on all rows, to store the model.
struct RefitShape {
  /// Tasks that run side by side, such as one for each person.
  int pieces = 1;
  /// For each, as a multiple of what the trial's shape states for a fold.
  double growth = 1;
  /// Among the winners of several targets and splits, the first of the highest priority is stored.
  int priority = 0;
  /// Why the trial has no model to store, if so.
  std::string obstacle;
};

/// A study with its data loaded. Every rank has one, and calls the const methods from many threads.
class Study {
 public:
  virtual ~Study() = default;

  /// What was read and what was left out, a sentence each, with no personal records.
  virtual Texts notes() const = 0;

  /// The first ranks the trials, unless the spec names another.
  virtual std::vector<Metric> metrics() const = 0;

  /// Whether tasks report scores of any name, as a user's program does. `metrics` then serve only
  /// a spec that names no objectives.
  virtual bool has_open_metrics() const { return false; }

  /// The models that run beside the spec's own, once for each target.
  virtual Texts baselines() const { return {}; }

  /// One for each split. The trial has no shape yet.
  virtual std::vector<TrialShape> shapes(const Trial& trial) const = 0;

  /// Work that tasks share. All ranks do it together, before any task, with the same trials.
  /// A later call does the work afresh, so that it can be timed again.
  virtual void prepare(std::span<const Trial> /*trials*/, Team& /*team*/,
                       const Resources& /*resources*/) {}

  /// The same task must give the same outcome, but for its timings. An exception fails the trial.
  virtual Outcome run(const Task& task, const std::stop_token& stop) const = 0;

  virtual RefitShape refit_shape(const Trial& /*trial*/) const {
    return {.obstacle = "the study stores no models"};
  }

  /// Like `run`, for a task that `is_refit`. The outcome has a `model`, and no scores.
  virtual Outcome refit(const Task& /*task*/, const std::stop_token& /*stop*/) const { return {}; }

  /// The study's own result tables. It runs on rank 0, once all tasks are done.
  virtual std::vector<Table> summarise(std::span<const CompleteTrial> /*trials*/,
                                       const Resources& /*resources*/) const {
    return {};
  }

  /// The trial's rows, unencoded, for `gridwalk prepare`.
  virtual Table rows(const Trial& trial) const = 0;

  /// For a trial that running one short task would not foretell. With none, `plan` times a task of
  /// the same model and scales by cost.
  virtual std::optional<TimeEstimate> estimate(const Trial& /*trial*/) const { return {}; }
};

/// A value of `model`, and the parameters that go with it.
struct ModelSchema {
  std::string name;
  Parameters parameters;
  /// It also takes parameters of any other name, and is the model of a block that names none.
  bool is_open = false;
};

/// Something that a study can be asked for, by the spec's `parts`.
struct Part {
  std::string name;
  /// A part with none gives only tables, from `summarise`.
  bool has_trials = true;
  /// For its trials alone. Unless it is the first part, they and their targets also hold `part`.
  Parameters parameters;
};

enum class SyntheticSize { small, paper };

struct SyntheticRequest {
  /// It exists and is empty. Given as `--data`, it must be all that the study needs.
  std::filesystem::path folder;
  SyntheticSize size = SyntheticSize::small;
  std::uint64_t seed = 1;
  int threads = 1;
};

/// A stored model, and the new data to apply it to.
struct PredictionRequest {
  /// The run's spec, but `data.path` names the new data.
  const Spec& spec;
  const Trial& trial;
  /// The `model` of each refit, in order.
  std::span<const Bytes> pieces;
  Sources& sources;
  Resources resources;
};

struct Predictions {
  Table table;
  /// As `Study::notes`.
  Texts notes;
};

/// What the engine knows of a study before any data is read.
struct StudyDefinition {
  std::string name;
  /// One line, for the help.
  std::string summary;
  /// Commented TOML. Its blocks also serve a spec that has none.
  std::string_view builtin_spec;
  /// The keys of [data], besides `path`.
  Parameters data_options;
  Parameters evaluation_options;
  /// The parameters of every trial, besides `model` and `threads`.
  Parameters parameters;
  std::vector<ModelSchema> models;
  /// Throws InputError. Every file that it reads goes into the sources.
  std::function<std::unique_ptr<Study>(const Spec&, Sources&, const Resources&)> load;
  std::function<void(const SyntheticRequest&)> synthesize;
  /// None, if the study does one thing. The first is the default.
  std::vector<Part> parts;
  /// For a study that refits. It needs no targets and no training data. Throws InputError.
  std::function<Predictions(const PredictionRequest&)> predict;
};

}  // namespace gridwalk
