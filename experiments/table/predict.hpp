#pragma once

#include "engine/study/study.hpp"

namespace gridwalk::table {

/// A prediction for every row, in the order of the files. Each input is read as it was in training,
/// whatever its few new cells look like, and other columns are passed over.
Predictions predict_rows(const PredictionRequest& request);

}  // namespace gridwalk::table
