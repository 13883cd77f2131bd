#pragma once

#include "experiments/activeness/models.hpp"

namespace gridwalk::activeness {

Texts baseline_names();

/// Of the case's test windows, in the form of `Forecasts::values`.
Matrix<float> baseline_forecasts(const Case& one);

}  // namespace gridwalk::activeness
