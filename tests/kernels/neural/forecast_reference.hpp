#pragma once

#include <cstddef>
#include <vector>

#include "kernels/neural/forecaster.hpp"

namespace gridwalk::testing {

/// A forecaster in double precision, one number at a time, straight from the equations.
struct PlainForecaster {
  ForecasterShape shape;
  std::vector<Matrix<double>> weights;

  explicit PlainForecaster(const ForecastModel& model);

  std::vector<double> forecast(ConstFloatView series, std::size_t origin) const;
  /// The mean squared error.
  double loss(const Windows& windows) const;
};

}  // namespace gridwalk::testing
