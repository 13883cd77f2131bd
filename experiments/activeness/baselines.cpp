#include "experiments/activeness/baselines.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "experiments/toolkit/input/zone.hpp"

namespace gridwalk::activeness {
namespace {

using Hours = std::array<double, 24>;

std::size_t hour_of(const Person& person, std::size_t slot) {
  return person.second_of_day(slot) / seconds_per_hour;
}

/// Over the training days. An hour with no value gets the mean of all.
Hours hourly_means(const Case& one, std::size_t column) {
  Hours sums{};
  Hours counts{};
  const Person& person = one.person;
  const std::size_t end = settled_border(person, person.slots_in_days(one.lengths.train_days));
  for (std::size_t slot = 0; slot < end; ++slot) {
    if (const float value = person.scaled(slot, column); !std::isnan(value)) {
      const std::size_t hour = hour_of(person, slot);
      sums[hour] += value;
      ++counts[hour];
    }
  }
  const double overall = std::accumulate(sums.begin(), sums.end(), 0.0) /
                         std::accumulate(counts.begin(), counts.end(), 0.0);
  std::ranges::transform(sums, counts, sums.begin(), [&](double sum, double count) {
    return count > 0 ? sum / count : overall;
  });
  return sums;
}

}  // namespace

Texts baseline_names() {
  return {"persistence", "time_of_day", "zero"};
}

Matrix<float> baseline_forecasts(const Case& one) {
  const Person& person = one.person;
  const Origins& origins = one.parts.test;
  const std::size_t signals = person.signals.size();
  const std::size_t length = one.lengths.output_minutes / person.step_minutes;
  Matrix<float> forecasts(origins.size(), length * signals);
  for (std::size_t column = 0; column < signals; ++column) {
    const auto fill = [&](const auto& value_at) {
      for (std::size_t window = 0; window < origins.size(); ++window) {
        for (std::size_t step = 0; step < length; ++step) {
          forecasts(window, step * signals + column) = value_at(origins[window], step);
        }
      }
    };
    if (const std::string& name = one.setting.text("model"); name == "persistence") {
      fill([&](std::size_t origin, std::size_t) { return person.scaled(origin - 1, column); });
    } else if (name == "time_of_day") {
      const Hours means = hourly_means(one, column);
      fill([&](std::size_t origin, std::size_t step) {
        return means[hour_of(person, origin + step)];
      });
    } else {
      const float zero = Scale(person.signals[column], person.step_minutes).from_units(0);
      fill([&](std::size_t, std::size_t) { return zero; });
    }
  }
  return forecasts;
}

}  // namespace gridwalk::activeness
