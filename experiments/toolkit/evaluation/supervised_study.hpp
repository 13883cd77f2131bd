#pragma once

#include <functional>
#include <memory>

#include "engine/study/study.hpp"
#include "experiments/toolkit/evaluation/model.hpp"

namespace gridwalk {

/// What a study that predicts a class or a number has to supply. The toolkit does the rest: splits,
/// encoding, balancing, fitting, metrics and predictions.
struct SupervisedData {
  Texts notes;
  /// Empty in regression. Of two, the second is the positive one.
  Texts classes;
  /// If empty, all that suit the classes.
  Texts metrics;
  /// Besides `majority`, or `mean` in regression.
  Texts baselines;
  /// Where training rows are undersampled, so are the test rows, and the scores on all of them are
  /// named natural_METRIC.
  bool balances_test_rows = false;
  /// Called once for each target, perhaps from several threads. A problem may have no rows.
  std::function<std::unique_ptr<Problem>(const Setting& target)> make_problem;
  /// For the trials whose model is the study's own.
  OutsideModel outside_model;
  /// Optional. The study's own result tables.
  std::function<std::vector<Table>(std::span<const CompleteTrial>, const Resources&)> summarise;
};

std::unique_ptr<Study> make_supervised_study(SupervisedData data, const Spec& spec);

struct EvaluationDefaults {
  std::int64_t folds = 5;
  std::string balance = "none";
};

/// The keys of [evaluation], for a StudyDefinition.
Parameters supervised_options(const EvaluationDefaults& defaults = {});

/// The catalogue, for a StudyDefinition.
std::vector<ModelSchema> supervised_models();

}  // namespace gridwalk
