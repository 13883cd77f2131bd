#pragma once

#include <optional>

#include "experiments/toolkit/evaluation/splits.hpp"
#include "experiments/toolkit/evaluation/training.hpp"

namespace gridwalk {

/// How a spec wants every trial to be judged.
struct Protocol {
  /// 0 in regression.
  std::size_t classes = 0;
  Texts metrics;
  Balance balance = Balance::none;
  /// Test rows are undersampled too, and the scores on all of them are named natural_METRIC.
  bool balances_test_rows = false;
  /// Trials are also scored on validation rows, for the score of choosing.
  bool choosing = true;
  OutsideModel outside_model;

  static bool stops_early(const Trial& trial);
  /// The fits that a task makes: a model that does not stop early needs a second for choosing.
  int fits(const Trial& trial) const;
};

/// One task: fits on a fold's training part, and scores on its test part.
class FoldEvaluation {
 public:
  FoldEvaluation(const Problem& problem, const Folds& folds, const Protocol& protocol,
                 const Task& task, const std::stop_token& stop);

  /// `details` are ConfusionCells. `held_out` is a matrix of doubles: for each test row, the
  /// forecast's values and then, for classes, its label.
  Outcome run() const;

  /// For a task that is a refit, of one model of the catalogue. Its `model` is a StoredModel.
  Outcome refit(const Texts& classes) const;

  /// Nothing unless the model makes its own estimates.
  std::optional<TimeEstimate> estimate() const;

 private:
  /// The rows to fit, and as `test` those to stop early by, if any.
  Split fitting_rows() const;
  Split validation_rows() const;
  Predictor fit(const Training& training, const Split& fitting) const;
  void judge(const Rows& fitted, const Rows& rows, const Forecast& forecast, Scores& scores,
             Bytes* confusion) const;
  Scores validate(const Predictor& predictor, const Split& fitting) const;

  const Folds& folds_;
  const Protocol& protocol_;
  const Task& task_;
  const Model* model_;
  Training training_;
  Split split_;
};

/// The test rows on which a fold is scored where they are balanced.
Rows balanced_test_rows(const Observations& observations, const Rows& test, std::size_t classes,
                        const Random& fold_random);

}  // namespace gridwalk
