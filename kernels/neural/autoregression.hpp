#pragma once

#include <stop_token>

#include "kernels/neural/forecaster.hpp"

namespace gridwalk {

/// The least-squares fit of a forecaster with no recurrent or hidden layer. Where inputs repeat
/// each other, or never vary, it takes the smallest weights that fit.
ForecastModel fit_autoregression(const ForecasterShape& shape, const Windows& training,
                                 const std::stop_token& stop = {});

}  // namespace gridwalk
