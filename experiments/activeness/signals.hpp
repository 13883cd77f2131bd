#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace gridwalk::activeness {

enum Signal : std::size_t { heart_rate, steps, calories };

inline constexpr std::array all_signals{heart_rate, steps, calories};
inline constexpr std::array<std::string_view, 3> signal_names{"heart_rate", "steps", "calories"};

template <class T>
using PerSignal = std::array<T, all_signals.size()>;

/// Steps and calories add up over time. A heart rate does not.
constexpr bool is_total(Signal signal) {
  return signal != heart_rate;
}

/// Takes log(1 + x) to 0 and 1 at fixed bounds, so that scaling learns nothing from the data.
/// Values beyond a bound are not cut off.
class Scale {
 public:
  Scale(Signal signal, std::int64_t step_minutes) : signal_(signal) {
    // Beats, steps and kilocalories in a minute.
    constexpr PerSignal<double> least{30, 0, 0};
    constexpr PerSignal<double> most{220, 250, 25};
    low_ = std::log1p(least[signal]);
    range_ = std::log1p(most[signal] * (is_total(signal) ? step_minutes : 1)) - low_;
  }

  float from_units(double value) const { return (std::log1p(value) - low_) / range_; }

  /// For a forecast: never below 0, and in whole steps.
  float to_units(float scaled) const {
    const float value = std::max(0.0F, std::expm1(static_cast<float>(low_ + range_ * scaled)));
    return signal_ == steps ? std::round(value) : value;
  }

 private:
  Signal signal_;
  double low_;
  double range_;
};

}  // namespace gridwalk::activeness
