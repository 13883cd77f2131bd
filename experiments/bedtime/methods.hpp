#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "engine/study/study.hpp"
#include "experiments/bedtime/cases.hpp"

namespace gridwalk::bedtime {

/// BTP's prediction: the mean times of the `k` earlier nights whose days were most like this one.
struct PredictorSetting {
  std::size_t k = 5;
  /// The share of a day that is compared, up to the time of the prediction.
  double compared_share = 0.75;
  /// Only so many of the latest known nights are candidates.
  std::size_t history_days = 365;
};

PredictorSetting predictor_setting(const Setting& setting);

/// The day must have a known night before it.
Sleep predict_night(const Person& person, const Day& day, const PredictorSetting& setting);

/// A way to tell a night's times, ready for use on one thread.
struct FittedMethod {
  std::function<Sleep(const Person&, const Day&)> estimate;
  /// What the training rows decided, in the order of `Method::fitted_names`.
  std::vector<double> fitted;
};

struct Method {
  std::string_view name;
  /// "detection" or "prediction".
  std::string_view task;
  /// A baseline has no parameters, and takes what it needs from the training rows.
  bool is_baseline = false;
  Parameters parameters;
  Texts fitted_names;
  FittedMethod (*fit)(const Setting&, const Cases&, const Rows& training) = nullptr;
};

const std::vector<Method>& methods();
const Method& method_named(std::string_view name);

}  // namespace gridwalk::bedtime
