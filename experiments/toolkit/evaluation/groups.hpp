#pragma once

#include "experiments/toolkit/evaluation/training.hpp"

namespace gridwalk {

/// As `fit_model`, with a model for each of the problem's groups of people if it has any. People
/// of no group, or of one that has no training row, share a model of all the rows.
Predictor fit_by_group(const Training& training, const Model& model, const Rows& rows,
                       const Rows& validation);

}  // namespace gridwalk
