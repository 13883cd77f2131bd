#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "experiments/toolkit/input/data_options.hpp"

namespace gridwalk {

/// Tells a phone's rows from a watch's.
inline constexpr Role device_role{"device", "device device_name source source_name data_source"};

/// In beats a minute, steps and kilocalories.
enum class Quantity : std::size_t { heart_rate, steps, calories };

inline constexpr double largest_measurement = 1e9;

struct Measurement {
  std::int64_t utc = 0;
  float value = 0;
  /// The span that a total covers, from `utc` on; 0 if none is stated.
  std::int32_t seconds = 0;
  /// The local clock less UTC, in seconds.
  std::int32_t offset = 0;
  /// Any number that differs between the person's devices.
  std::uint32_t device = 0;

  bool operator==(const Measurement&) const = default;
};

/// What one person's devices measured.
struct Measurements {
  std::array<std::vector<Measurement>, 3> series;

  std::vector<Measurement>& of(Quantity quantity) {
    return series[static_cast<std::size_t>(quantity)];
  }
  const std::vector<Measurement>& of(Quantity quantity) const {
    return series[static_cast<std::size_t>(quantity)];
  }
};

/// Sorts totals by time, and leaves none that counts what another has counted. Copies stay once.
/// Of each run of totals that overlap, only those of the device that counted most stay.
void count_once(std::vector<Measurement>& totals);

}  // namespace gridwalk
