#pragma once

#include <functional>
#include <span>

#include "engine/study/table.hpp"
#include "engine/study/trial.hpp"
#include "experiments/toolkit/evaluation/problem.hpp"
#include "experiments/toolkit/evaluation/splits.hpp"

namespace gridwalk {

/// The rows' inputs as they were read.
Table inputs_table(const Inputs& inputs, const Rows& rows);
Column target_column(const Observations& observations, const Texts& classes, const Rows& rows);

/// `participant` and `time`, for all rows.
Table who_and_when_table(const Observations& observations);

/// `participant`, `time`, the inputs as read, `target`, and the `fold` that tests each row.
Table rows_table(const Inputs& inputs, const Texts& classes, const Folds& folds);

/// From the outcomes' `details`.
Table confusion_table(std::span<const CompleteTrial> trials, const Texts& classes);

/// From the outcomes' `held_out`. With `marks_balanced`, a column `balanced` is 1 in the rows
/// that a balanced score counts.
Table predictions_table(std::span<const CompleteTrial> trials, const Texts& classes,
                        const std::function<const Folds&(const Trial&)>& folds_of,
                        bool marks_balanced);

}  // namespace gridwalk
