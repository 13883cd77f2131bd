#pragma once

#include <functional>
#include <span>

#include "engine/study/table.hpp"
#include "experiments/bedtime/cases.hpp"
#include "experiments/bedtime/methods.hpp"
#include "experiments/toolkit/evaluation/splits.hpp"

namespace gridwalk::bedtime {

/// The nights of one task under one split.
struct Design {
  const Cases& cases;
  std::string split;
  std::vector<Split> folds;
  /// For each fold, the training rows by which a setting is chosen.
  std::vector<Rows> validation;
  std::string note;
  /// Tests on the rows that a steered search set aside; there may be none.
  Split final;
};

/// Every day that has data, with the default detector's night and the prediction of it.
Table nights_table(const Cohort& cohort, const PredictorSetting& predictor, int threads);

/// What the baselines took from each fold's training rows, from the outcomes' `details`.
Table fitted_table(std::span<const CompleteTrial> trials);

/// From the outcomes' `held_out`, which are Sleeps.
Table predictions_table(std::span<const CompleteTrial> trials,
                        const std::function<const Design&(const Trial&)>& design_of);

/// For `gridwalk prepare`.
Table rows_table(const Design& design);

}  // namespace gridwalk::bedtime
