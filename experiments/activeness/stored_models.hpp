#pragma once

#include <vector>

#include "engine/study/study.hpp"
#include "experiments/activeness/models.hpp"

namespace gridwalk::activeness {

/// One piece of a stored model: a person's own networks, under their name.
Bytes pack_person(const Person& person, std::vector<ForecastModel> models);

/// For each person, the window that follows their latest readings. Those who have no model of their
/// own get the mean forecast of the others' models.
Predictions forecast_next_windows(const PredictionRequest& request);

}  // namespace gridwalk::activeness
