#pragma once

#include <cstdint>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/study/study.hpp"
#include "experiments/activeness/windows.hpp"
#include "kernels/neural/forecaster.hpp"

namespace gridwalk::activeness {

std::vector<ModelSchema> model_schemas();

/// One setting for one person.
struct Case {
  const Setting& setting;
  const Person& person;
  Lengths lengths;
  Parts parts;
};

/// Why the model cannot take these lengths, or empty.
std::string obstacle_to_model(const Setting& setting, const Lengths& lengths);

struct Needs {
  double seconds = 0;
  double bytes = 0;
};

/// A rough guess for a fit.
Needs needs_of(const Case& one);

struct Fit {
  /// One for all of the person's signals, or one for each.
  std::vector<ForecastModel> models;
  Scores validation;
  Timing timing;
  std::int64_t windows = 0;
  /// Summed over the models.
  std::int64_t epochs = 0;
  std::int64_t steps = 0;
  /// Of the first model, by epoch.
  std::vector<double> training_losses;
  std::vector<double> validation_losses;
};

/// The checkpoint may be null.
Fit fit_case(const Case& one, std::uint64_t seed, const Resources& resources,
             Checkpoint* checkpoint);

/// In the form of `Forecasts::values`.
Matrix<float> forecast_with(const Fit& fit, const Person& person, const Origins& origins,
                            const Resources& resources);

}  // namespace gridwalk::activeness
