#include "experiments/bedtime/study.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include <fmt/format.h>

#include "engine/page/pictures.hpp"
#include "engine/study/error.hpp"
#include "experiments/bedtime/synthesize.hpp"
#include "experiments/bedtime/tables.hpp"
#include "experiments/toolkit/evaluation/supervised_study.hpp"
#include "experiments/toolkit/memo.hpp"
#include "kernels/core/stop.hpp"

namespace gridwalk::bedtime {
namespace {

constexpr std::string_view builtin_spec =
#include "experiments/bedtime/spec.toml.inc"
    ;
constexpr std::string_view pictures =
#include "experiments/bedtime/pictures.toml.inc"
    ;

/// Seconds to estimate and score one night.
constexpr double cost_of_detection = 1e-7;
constexpr double cost_of_prediction = 4e-7;

/// BTP fits nothing, so even a single night can be detected and scored.
std::unique_ptr<Design> without_folds(const Cases& cases) {
  return std::make_unique<Design>(Design{
      .cases = cases,
      .split = "none",
      .folds = {{.test = all_rows(cases.observations)}},
      .validation = {Rows()},
      .note = "There are too few nights for folds, so all are scored at once, and nothing is "
              "chosen or fitted."});
}

std::unique_ptr<Design> make_design(const Cases& cases, const FoldRequest& request, bool choosing) {
  const Folds folds(cases.observations, request);
  if (!folds.obstacle().empty()) {
    return without_folds(cases);
  }
  auto design = std::make_unique<Design>(Design{.cases = cases, .split = folds.split()});
  design->note = folds.note();
  design->final = folds.fold(final_fold);
  for (int fold = 0; fold < folds.count(); ++fold) {
    const Split& split = design->folds.emplace_back(folds.fold(fold));
    design->validation.push_back(choosing ? folds.validation(split.train, fold).test : Rows());
  }
  return design;
}

std::vector<Sleep> estimate_rows(const FittedMethod& method, const Cases& cases, const Rows& rows,
                                 const std::stop_token& stop) {
  std::vector<Sleep> estimates;
  estimates.reserve(rows.size());
  for (const std::uint32_t row : rows) {
    throw_if_stopped(stop);
    estimates.push_back(method.estimate(*cases.nights[row].person, *cases.nights[row].day));
  }
  return estimates;
}

class BedtimeStudy final : public Study {
 public:
  BedtimeStudy(Cohort cohort, const Spec& spec)
      : cohort_(std::move(cohort)),
        evaluation_(spec.evaluation),
        seed_(spec.seed),
        is_steered_(spec.is_steered) {
    if (evaluation_.texts("split").empty()) {
      throw InputError("evaluation.split names no split");
    }
  }

  Texts notes() const override {
    Texts all = cohort_.notes;
    if (cohort_.diary != DiaryKind::times) {
      all.emplace_back(
          "No diary gives bed and wake times, so predictions are scored against the default "
          "detector.");
    } else {
      all.emplace_back("BES tells only how long a sleep was, so compare it by duration_mae.");
    }
    return all;
  }

  std::vector<Metric> metrics() const override { return sleep_metrics(cohort_.diary); }

  Texts baselines() const override {
    Texts names;
    for (const Method& method : methods()) {
      if (method.is_baseline) {
        names.emplace_back(method.name);
      }
    }
    return names;
  }

  std::vector<TrialShape> shapes(const Trial& trial) const override {
    std::vector<TrialShape> all;
    // A baseline stands only beside the trials of its own task.
    if (method_named(trial.model()).task == trial.target.text("task")) {
      for (const std::string& split : evaluation_.texts("split")) {
        all.push_back(shape_of(trial, design_for(trial, split)));
      }
    }
    return all;
  }

  Outcome run(const Task& task, const std::stop_token& stop) const override {
    const Design& design = design_of(task.trial);
    const Split& split = task.fold == final_fold ? design.final : design.folds.at(task.fold);
    Outcome outcome{.train_rows = task.trial.is_baseline ? std::ssize(split.train) : 0,
                    .test_rows = std::ssize(split.test)};
    Stopwatch stopwatch(task.threads);
    const FittedMethod method =
        method_named(task.trial.model()).fit(task.trial.setting, design.cases, split.train);
    outcome.train = stopwatch.lap();
    const std::vector<Sleep> estimates = estimate_rows(method, design.cases, split.test, stop);
    outcome.predict = stopwatch.lap();
    outcome.scores = score_sleep(design.cases, split.test, estimates);
    outcome.details = to_bytes(method.fitted);
    outcome.held_out = to_bytes(estimates);
    // Only baselines fit anything, so the others have not seen the validation rows.
    if (!is_steered_ && !task.trial.is_baseline && !design.validation[task.fold].empty()) {
      const Rows& rows = design.validation[task.fold];
      outcome.validation =
          score_sleep(design.cases, rows, estimate_rows(method, design.cases, rows, stop));
    }
    return outcome;
  }

  /// BTP learns from each person's own nights as it goes, so its setting is all there is to store.
  RefitShape refit_shape(const Trial& trial) const override {
    return {.priority = detects(trial) ? 0 : 1};
  }

  std::vector<Table> summarise(std::span<const CompleteTrial> trials,
                               const Resources& resources) const override {
    // The best setting was chosen with later nights in view, so the nights take the first one.
    const auto first = std::ranges::find(
        trials, "btp_prediction", [](const CompleteTrial& done) { return done.trial->model(); });
    const PredictorSetting predictor =
        first == trials.end() ? PredictorSetting() : predictor_setting(first->trial->setting);
    std::vector<Table> tables;
    tables.push_back(nights_table(cohort_, predictor, resources.threads));
    tables.push_back(predictions_table(trials, std::bind_front(&BedtimeStudy::design_of, this)));
    tables.push_back(fitted_table(trials));
    tables.push_back(pictures_table(pictures));
    return tables;
  }

  Table rows(const Trial& trial) const override { return rows_table(design_of(trial)); }

 private:
  static bool detects(const Trial& trial) { return trial.target.text("task") == "detection"; }

  const Design& design_for(const Trial& trial, const std::string& split) const {
    const std::string& task = trial.target.text("task");
    const Cases& cases = cases_.get(task, [&] {
      return std::make_unique<Cases>(detects(trial) ? detection_cases(cohort_)
                                                    : prediction_cases(cohort_));
    });
    return designs_.get(task + ' ' + split, [&] {
      const FoldRequest request{.split = split,
                                .folds = static_cast<int>(evaluation_.integer("folds")),
                                .repeats = static_cast<int>(evaluation_.integer("repeats")),
                                .seed = seed_,
                                .sets_rows_aside = is_steered_ && evaluation_.flag("choosing")};
      return split == "none" ? without_folds(cases)
                             : make_design(cases, request, evaluation_.flag("choosing"));
    });
  }

  const Design& design_of(const Trial& trial) const { return design_for(trial, trial.shape.split); }

  TrialShape shape_of(const Trial& trial, const Design& design) const {
    const auto rows = std::ssize(design.cases.nights);
    TrialShape shape{.split = design.split,
                     .folds = static_cast<int>(design.folds.size()),
                     .rows = rows,
                     .cost = (1.0 + design.folds.front().test.size()) *
                             (detects(trial) ? cost_of_detection : cost_of_prediction),
                     .memory_bytes = 64.0 * rows,
                     .has_rows_aside = !design.final.test.empty()};
    if (detects(trial) && cohort_.diary == DiaryKind::none) {
      shape.skipped = "there is no diary to score detection against; give one as data.diary";
    } else if (detects(trial) && rows == 0) {
      shape.skipped = "the default detector kept none of the diary's nights";
    } else if (trial.model() == "bes" && design.folds.front().train.empty()) {
      shape.skipped = "the diary has too few nights to fit BES's weights on others than are scored";
    } else {
      shape.note = design.note;
    }
    return shape;
  }

  Cohort cohort_;
  Options evaluation_;
  std::uint64_t seed_;
  bool is_steered_;
  Memo<Cases> cases_;
  Memo<Design> designs_;
};

std::unique_ptr<Study> load(const Spec& spec, Sources& sources, const Resources& resources) {
  return std::make_unique<BedtimeStudy>(read_cohort(spec.data, sources, resources.threads), spec);
}

Predictions tell_nights(const PredictionRequest& request) {
  const Setting& setting = request.trial.setting;
  const bool detects = setting.text("task") == "detection";
  Options data = request.spec.data;
  data.values.erase("diary");
  for (const Parameter& parameter : detects ? detector_parameters() : Parameters()) {
    data.values[parameter.name] = setting.at(parameter.name);
  }
  const int threads = request.resources.threads;
  const Cohort cohort = read_cohort(data, request.sources, threads);
  Table nights =
      nights_table(cohort, detects ? PredictorSetting() : predictor_setting(setting), threads);
  std::erase_if(nights.columns, [&](const Column& column) {
    return detects && column.name.starts_with("predicted_");
  });
  return {std::move(nights), cohort.notes};
}

/// Each model has one task, which keeps detection and prediction from being ranked together.
std::vector<ModelSchema> models() {
  std::vector<ModelSchema> schemas;
  for (const Method& method : methods()) {
    if (!method.is_baseline) {
      const std::string task(method.task);
      schemas.push_back({std::string(method.name), method.parameters});
      schemas.back().parameters.push_back(
          {.name = "task", .fallback = task, .choices = {task}, .defines_target = true});
    }
  }
  return schemas;
}

Parameters evaluation_options() {
  Parameters options = supervised_options();
  std::erase_if(options, [](const Parameter& option) { return option.name == "balance"; });
  return options;
}

}  // namespace
}  // namespace gridwalk::bedtime

namespace gridwalk {

StudyDefinition bedtime_study() {
  return {.name = "bedtime",
          .summary = "Detect and predict bed and wake times, from screen logs (Niu et al.)",
          .builtin_spec = bedtime::builtin_spec,
          .data_options = bedtime::cohort_options(),
          .evaluation_options = bedtime::evaluation_options(),
          .models = bedtime::models(),
          .load = bedtime::load,
          .synthesize = bedtime::synthesize,
          .predict = bedtime::tell_nights};
}

}  // namespace gridwalk
