#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <ranges>
#include <utility>

namespace gridwalk {

/// A random stream named by a seed and keys (SplitMix64; Steele, Lea and Flood 2014).
/// The distributions are spelled out because those of <random> differ between standard libraries,
/// and one spec must give the same folds and draws everywhere.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(mix(seed)) {}

  /// An independent stream. It depends on how far this one has run, and leaves it where it is.
  Random keyed(std::uint64_t key) const { return Random(state_ ^ mix(key + step)); }

  std::uint64_t bits() { return mix(state_ += step); }

  /// Uniform in [0, count).
  std::uint64_t below(std::uint64_t count) {
    return static_cast<std::uint64_t>((static_cast<__uint128_t>(bits()) * count) >> 64U);
  }

  /// Uniform in [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }

  bool chance(double probability) { return uniform() < probability; }

  /// Standard normal, by Box and Muller's method.
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  void shuffle(std::ranges::random_access_range auto&& items) {
    for (auto left = std::ranges::size(items); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

 private:
  static constexpr std::uint64_t step = 0x9e3779b97f4a7c15;

  static std::uint64_t mix(std::uint64_t word) {
    word = (word ^ (word >> 30U)) * 0xbf58476d1ce4e5b9;
    word = (word ^ (word >> 27U)) * 0x94d049bb133111eb;
    return word ^ (word >> 31U);
  }

  std::uint64_t state_;
};

}  // namespace gridwalk
