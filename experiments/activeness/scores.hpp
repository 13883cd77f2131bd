#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/study/trial.hpp"
#include "experiments/activeness/grid.hpp"

namespace gridwalk::activeness {

/// Some windows of one person, forecast on the 0–1 scale.
struct Forecasts {
  std::span<const std::uint32_t> origins;
  /// A row for each window: its slots in order, each with all of the person's signals.
  const Matrix<float>& values;
};

/// Sums over the forecast values of one signal.
struct Errors {
  double count = 0;
  double squared = 0;
  double absolute = 0;
  /// Of |forecast − truth| / (their mean), in units; 0/0 counts as 0.
  double relative = 0;

  Errors& operator+=(const Errors& other);
};

PerSignal<Errors> errors_of(const Person& person, const Forecasts& forecasts);

inline constexpr std::array<std::string_view, 3> metric_names{"rmse", "mae", "smape"};

/// NaN where there are no values.
Scores scores_of(const Errors& errors);
/// Each metric as its mean over the signals that have values.
Scores combined_scores(const PerSignal<Errors>& errors);
/// Those, and each signal's own as `METRIC_SIGNAL`.
Scores all_scores(const PerSignal<Errors>& errors);

/// Windows counted by whether they were low, and then by whether they were said to be.
using Confusion = std::array<std::array<double, 2>, 2>;

/// What finds windows of low activeness, against what defines them (Kim et al.). A signal is low in
/// a window if over 70% of its values are below the daily average.
struct LowActiveness {
  /// After one for each signal: all signals are low; most forecasts say low; anything is low.
  static constexpr std::size_t all_low = all_signals.size();
  static constexpr std::size_t vote = all_signals.size();
  static constexpr std::size_t always_low = vote + 1;

  /// By the truth, and then by the finder.
  std::array<std::array<Confusion, always_low + 1>, all_low + 1> counts{};

  LowActiveness& operator+=(const LowActiveness& other);
};

/// The truth is held against the mean of its calendar day. That is not yet known to a forecast,
/// which is held against the mean of the 24 hours before it.
LowActiveness find_low_activeness(const Person& person, const Forecasts& forecasts);

/// Precision, recall and F1 of the low class, and with the prefix `weighted_` their means over
/// both classes, weighted by size. A ratio of 0/0 counts as 0, as in scikit-learn.
Scores scores_of(const Confusion& counts);

/// A task's `details`.
struct Tally {
  PerSignal<Errors> errors;
  LowActiveness low;
};

}  // namespace gridwalk::activeness
