#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "engine/study/trial.hpp"
#include "experiments/toolkit/evaluation/problem.hpp"

namespace gridwalk {

/// The names of the metrics that suit so many classes, or regression if there are none.
Texts metrics_for(std::size_t classes);

Metric describe_metric(std::string_view name);

/// Scores a forecast of the rows, by scikit-learn's definitions. It must have its labels.
Scores score(const Texts& metrics, const Observations& observations, const Rows& rows,
             const Forecast& forecast);

struct ConfusionCell {
  std::int32_t truth = 0;
  std::int32_t prediction = 0;
  std::int64_t rows = 0;
  /// 0 unless the observations are scored by participant.
  std::int64_t participant = 0;
};

/// The cells of the confusion matrix that are not 0.
std::vector<ConfusionCell> confusion_of(const Observations& observations, const Rows& rows,
                                        const Forecast& forecast);

}  // namespace gridwalk
