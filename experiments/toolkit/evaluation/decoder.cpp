#include "experiments/toolkit/evaluation/decoder.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "experiments/toolkit/evaluation/balance.hpp"

namespace gridwalk {
namespace {

void restore_absent_classes(Forecast& forecast, const std::vector<std::int32_t>& present,
                            std::size_t classes) {
  Matrix<double> all(forecast.values.rows(), classes);
  for (std::size_t row = 0; row < all.rows(); ++row) {
    forecast.labels[row] = present[forecast.labels[row]];
    for (std::size_t place = 0; place < present.size(); ++place) {
      all(row, present[place]) = forecast.values(row, place);
    }
  }
  forecast.values = std::move(all);
}

}  // namespace

std::vector<std::int32_t> Decoder::present() const {
  std::vector<std::int32_t> labels;
  for (std::int32_t label = 0; label < std::ssize(counts); ++label) {
    if (counts[label] > 0) {
      labels.push_back(label);
    }
  }
  return labels;
}

Forecast Decoder::decode(Forecast forecast) const {
  if (!std::ranges::all_of(forecast.values.values(), [](double x) { return std::isfinite(x); })) {
    throw std::runtime_error("the model predicts values that are not finite");
  }
  if (counts.empty()) {
    return forecast;
  }
  // The decision is the rebalanced fit's, which is what balancing is for.
  if (forecast.labels.empty()) {
    forecast.labels = most_probable(forecast.values);
  }
  if (forecast.values.columns() < counts.size()) {
    restore_absent_classes(forecast, present(), counts.size());
  }
  if (is_rebalanced) {
    reweight(forecast.values, counts);
  }
  return forecast;
}

}  // namespace gridwalk
