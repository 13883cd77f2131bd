#pragma once

#include <vector>

#include "engine/study/study.hpp"
#include "experiments/activeness/models.hpp"

namespace gridwalk::activeness {

struct StoredPerson {
  std::string name;
  std::int64_t step_minutes = 1;
  std::vector<Signal> signals;
  /// One for all the signals, or one for each.
  std::vector<ForecastModel> models;
};

/// Throws InputError if the bytes are no sound model.
StoredPerson unpack_person(std::span<const std::byte> bytes);

/// One piece of a stored model: a person's own networks, under their name.
Bytes pack_person(const Person& person, std::vector<ForecastModel> models);

/// For each person, the window that follows their latest readings. Those who have no model of their
/// own get the mean forecast of the others' models.
Predictions forecast_next_windows(const PredictionRequest& request);

}  // namespace gridwalk::activeness
