#include "experiments/toolkit/evaluation/supervised_study.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/study/error.hpp"
#include "experiments/toolkit/evaluation/balance.hpp"
#include "experiments/toolkit/evaluation/fold_evaluation.hpp"
#include "experiments/toolkit/evaluation/metrics.hpp"
#include "experiments/toolkit/evaluation/supervised_tables.hpp"
#include "experiments/toolkit/memo.hpp"

namespace gridwalk {
namespace {

/// Seconds to encode one value, and to predict and score one row.
constexpr double cost_of_cell = 4e-9;
constexpr double cost_of_row = 1e-7;

/// A problem's folds under one split, and what is known of them before any fit.
struct Design {
  Folds folds;
  /// In the largest training part, after balancing.
  double fitted_rows = 0;
  /// The mean over the folds of test rows for each training row.
  double test_share = 0;
  std::string note;
};

std::unique_ptr<Design> make_design(const Observations& observations, const FoldRequest& request,
                                    const Protocol& protocol) {
  auto design = std::make_unique<Design>(Design{Folds(observations, request)});
  const Folds& folds = design->folds;
  const auto lacks_a_class = [&](const Rows& rows) {
    return protocol.classes > 0 &&
           std::ranges::contains(class_counts(observations, rows, protocol.classes), 0);
  };
  int training_parts = 0;
  int test_parts = 0;
  for (int index = 0; index < folds.count() && folds.obstacle().empty(); ++index) {
    Split split = folds.fold(index);
    design->test_share += 1.0 * split.test.size() / split.train.size() / folds.count();
    training_parts += lacks_a_class(split.train) ? 1 : 0;
    test_parts += lacks_a_class(split.test) ? 1 : 0;
    if (protocol.balance == Balance::undersample) {
      split.train = undersample(observations, split.train, protocol.classes, folds.random(index));
    }
    design->fitted_rows = std::max<double>(design->fitted_rows, split.train.size());
  }
  design->note = folds.note();
  if (training_parts + test_parts > 0) {
    design->note += fmt::format(
        "{}Of {} {} folds, {} lack a class in their training rows, and never predict it; {} lack "
        "one in their test rows, and give no score that needs it.",
        design->note.empty() ? "" : " ", folds.count(), folds.split(), training_parts, test_parts);
  }
  return design;
}

FitSize size_of(const Inputs& inputs, double rows, std::size_t classes) {
  FitSize size{.rows = rows, .classes = static_cast<double>(classes)};
  for (const InputBlock& block : inputs) {
    for (const Variable* variable : block.variables) {
      size.variables += 1;
      size.columns += std::clamp<double>(variable->levels.size(), 1, std::max(1.0, rows));
      size.cells += std::min<double>(variable->size(), rows);
    }
  }
  return size;
}

Protocol protocol_of(const SupervisedData& data, const Options& evaluation) {
  const std::string& name = evaluation.text("balance");
  if (data.classes.empty() && name != "none") {
    throw InputError("evaluation.balance evens out classes, and regression has none");
  }
  Protocol protocol{
      .classes = data.classes.size(),
      .metrics = data.metrics.empty() ? metrics_for(data.classes.size()) : data.metrics,
      .choosing = evaluation.flag("choosing"),
      .outside_model = data.outside_model};
  if (name != "none") {
    protocol.balance = name == "weights" ? Balance::weights : Balance::undersample;
  }
  protocol.balances_test_rows = data.balances_test_rows && protocol.balance == Balance::undersample;
  return protocol;
}

class SupervisedStudy final : public Study {
 public:
  SupervisedStudy(SupervisedData data, const Spec& spec)
      : data_(std::move(data)),
        protocol_(protocol_of(data_, spec.evaluation)),
        evaluation_(spec.evaluation),
        seed_(spec.seed),
        sets_rows_aside_(spec.is_steered && protocol_.choosing) {
    // A steered search is scored on the rows set aside, and needs no second fits.
    protocol_.choosing &= !spec.is_steered;
    if (evaluation_.texts("split").empty()) {
      throw InputError("evaluation.split names no split");
    }
  }

  Texts notes() const override { return data_.notes; }

  std::vector<Metric> metrics() const override {
    std::vector<Metric> all;
    std::ranges::transform(protocol_.metrics, std::back_inserter(all), describe_metric);
    for (std::size_t index = 0; protocol_.balances_test_rows && index < protocol_.metrics.size();
         ++index) {
      all.push_back({"natural_" + all[index].name, all[index].higher_is_better});
    }
    return all;
  }

  Texts baselines() const override {
    Texts names{data_.classes.empty() ? "mean" : "majority"};
    names.insert(names.end(), data_.baselines.begin(), data_.baselines.end());
    return names;
  }

  std::vector<TrialShape> shapes(const Trial& trial) const override {
    const std::string& fixed = problem_of(trial).observations().fixed_split;
    std::vector<TrialShape> all;
    for (const std::string& split : fixed.empty() ? evaluation_.texts("split") : Texts{fixed}) {
      all.push_back(shape_of(trial, design_of(trial, split)));
    }
    return all;
  }

  Outcome run(const Task& task, const std::stop_token& stop) const override {
    Outcome outcome = evaluation_of(task, stop).run();
    const Setting& setting = task.trial.setting;
    if (outcome.epochs > 0 && setting.has("epochs")) {
      Trial as_run = task.trial;
      as_run.setting.values["epochs"] = outcome.epochs;
      outcome.cost = shape_of(as_run, design_of(as_run, as_run.shape.split)).cost;
    }
    return outcome;
  }

  RefitShape refit_shape(const Trial& trial) const override {
    const Folds& folds = folds_of(trial);
    // The last fold has the largest training part, or nearly so.
    RefitShape shape{.growth = static_cast<double>(folds.observations().size()) /
                               folds.fold(folds.count() - 1).train.size(),
                     // Shuffled rows reward a model for knowing the people, and new ones will come.
                     .priority = trial.shape.split == "shuffled" ? -1 : 0};
    if (find_model(trial.model()) == nullptr) {
      shape.obstacle = outside_model_obstacle;
    } else if (!problem_of(trial).groups(trial.setting).empty()) {
      shape.obstacle =
          "it has a model for each group of the training people, and new ones have none";
    }
    return shape;
  }

  Outcome refit(const Task& task, const std::stop_token& stop) const override {
    return evaluation_of(task, stop).refit(data_.classes);
  }

  std::optional<TimeEstimate> estimate(const Trial& trial) const override {
    const Task task{.trial = trial, .seed = seed_, .threads = trial.threads()};
    return evaluation_of(task, {}).estimate();
  }

  std::vector<Table> summarise(std::span<const CompleteTrial> trials,
                               const Resources& resources) const override {
    auto tables = data_.summarise ? data_.summarise(trials, resources) : std::vector<Table>();
    tables.push_back(predictions_table(trials, data_.classes,
                                       std::bind_front(&SupervisedStudy::folds_of, this),
                                       protocol_.balances_test_rows));
    if (!data_.classes.empty()) {
      tables.push_back(confusion_table(trials, data_.classes));
    }
    return tables;
  }

  Table rows(const Trial& trial) const override {
    return rows_table(problem_of(trial).inputs(trial.setting), data_.classes, folds_of(trial));
  }

 private:
  const Problem& problem_of(const Trial& trial) const {
    return problems_.get(to_text(trial.target), [&] { return data_.make_problem(trial.target); });
  }

  const Design& design_of(const Trial& trial, const std::string& split) const {
    return designs_.get(split + ' ' + to_text(trial.target), [&] {
      const FoldRequest request{.split = split,
                                .folds = static_cast<int>(evaluation_.integer("folds")),
                                .repeats = static_cast<int>(evaluation_.integer("repeats")),
                                .seed = seed_,
                                .sets_rows_aside = sets_rows_aside_};
      return make_design(problem_of(trial).observations(), request, protocol_);
    });
  }

  const Folds& folds_of(const Trial& trial) const {
    return design_of(trial, trial.shape.split).folds;
  }

  FoldEvaluation evaluation_of(const Task& task, const std::stop_token& stop) const {
    return {problem_of(task.trial), folds_of(task.trial), protocol_, task, stop};
  }

  TrialShape shape_of(const Trial& trial, const Design& design) const {
    const auto rows = static_cast<std::int64_t>(design.folds.observations().size());
    // For each row: its place in the parts of the fold, its target and its forecast, thrice over.
    TrialShape shape{.split = design.folds.split(),
                     .folds = design.folds.count(),
                     .rows = rows,
                     .cost = cost_of_row * rows,
                     .memory_bytes = 24.0 * rows * (2 + protocol_.classes),
                     .test_share = design.test_share,
                     .has_rows_aside = sets_rows_aside_,
                     .skipped = design.folds.obstacle(),
                     .note = design.note};
    if (trial.is_baseline || !shape.skipped.empty()) {
      return shape;
    }
    if (find_model(trial.model()) == nullptr) {
      protocol_.outside_model.add_needs(trial, shape);
      shape.skipped =
          protocol_.balance == Balance::weights ? "a program is given no row weights" : "";
      return shape;
    }
    const Model& model = *find_model(trial.model());
    if (!(data_.classes.empty() ? model.regresses : model.classifies)) {
      shape.skipped = fmt::format("{} does not predict {}", trial.model(),
                                  data_.classes.empty() ? "numbers" : "classes");
      return shape;
    }
    const FitSize size =
        size_of(problem_of(trial).inputs(trial.setting), design.fitted_rows, protocol_.classes);
    const FitNeeds needs = model.needs(trial.setting, size);
    shape.cost += protocol_.fits(trial) * (needs.cost + cost_of_cell * size.cells);
    shape.memory_bytes += needs.memory_bytes + 8 * size.cells;
    return shape;
  }

  SupervisedData data_;
  Protocol protocol_;
  Options evaluation_;
  std::uint64_t seed_;
  bool sets_rows_aside_;
  Memo<Problem> problems_;
  Memo<Design> designs_;
};

}  // namespace

std::unique_ptr<Study> make_supervised_study(SupervisedData data, const Spec& spec) {
  return std::make_unique<SupervisedStudy>(std::move(data), spec);
}

Parameters supervised_options(const EvaluationDefaults& defaults) {
  return {{.name = "split",
           .kind = Kind::texts,
           .fallback = Texts{"participant"},
           .choices = {"participant", "time", "shuffled"}},
          {.name = "folds",
           .kind = Kind::integer,
           .fallback = defaults.folds,
           .least = 2,
           .most = 1000},
          {.name = "repeats", .kind = Kind::integer, .fallback = 1L, .least = 1, .most = 100},
          {.name = "balance",
           .fallback = defaults.balance,
           .choices = {"none", "undersample", "weights"}},
          {.name = "choosing", .kind = Kind::flag, .fallback = true}};
}

std::vector<ModelSchema> supervised_models() {
  std::vector<ModelSchema> schemas;
  for (const Model& model : catalogue()) {
    schemas.push_back(model.schema);
  }
  return schemas;
}

}  // namespace gridwalk
