#pragma once

#include <functional>
#include <optional>

#include "experiments/toolkit/evaluation/encoder.hpp"
#include "experiments/toolkit/evaluation/model.hpp"
#include "experiments/toolkit/evaluation/problem.hpp"
#include "experiments/toolkit/evaluation/stored_model.hpp"
#include "kernels/core/random.hpp"

namespace gridwalk {

enum class Balance { none, undersample, weights };

using Forecaster = std::function<Forecast(const Rows&)>;

/// What all fits of one task have in common.
struct Training {
  const Problem& problem;
  /// 0 in regression.
  std::size_t classes = 0;
  Balance balance = Balance::none;
  /// For undersampling. It is the fold's, so that all trials fit the same rows.
  Random shared_random;
  const Task& task;
  std::stop_token stop;
  /// Optional. Told of each epoch and given the forecasts so far, it says whether to go on.
  std::function<bool(std::int64_t epoch, const Forecaster& so_far)> may_go_on;
};

/// A trial, fitted. Its forecasts have all the problem's classes, at their true rates, and labels.
struct Predictor {
  Forecaster forecast;
  std::int64_t fitted_rows = 0;
  std::int64_t epochs = 0;
  std::int64_t iterations = 0;
  /// Optional. Adds what only the model knows, such as its losses or a program's own timings.
  std::function<void(Outcome&)> amend;
  /// Only from `fit_model`. The result lacks the names of its classes.
  std::function<StoredModel()> store;
};

/// Balances, encodes and fits. Only a model that stops early takes validation rows.
Predictor fit_model(const Training& training, const Model& model, const Rows& rows,
                    const Rows& validation);

/// It runs when it is asked for a forecast. It may be given undersampled rows, but no weights.
Predictor fit_outside_model(const Training& training, const OutsideModel& model, const Rows& rows);

/// The model's own estimate of the time that `fit_model` takes.
TimeEstimate estimate_fit(const Training& training, const Model& model, const Rows& rows,
                          const Rows& validation);

/// A baseline sees all the training rows. Where it is to be scored on balanced rows, it predicts
/// the class that would be the most probable among those.
Predictor fit_baseline(const Training& training, const Rows& rows, bool for_balanced_rows);

/// The factors that move probabilities from the class rates of these rows to equal ones.
std::vector<double> equalising_factors(const Training& training, const Rows& rows);

}  // namespace gridwalk
