#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace gridwalk {

/// A kernel along one axis. Its logarithm at a distance d from its centre is
/// peak - min((sharpness × d)², depth): a bell that stands on a floor.
struct Bell {
  float peak = 0;
  float sharpness = 0;
  float depth = 0;

  /// A normal density on the unit interval, which keeps a `stray` share for anywhere in it.
  static Bell normal(double deviation, double stray);
  /// For whole numbers that name `count` choices, relative to the uniform distribution on them.
  static Bell categorical(std::size_t count, double stray);
};

/// Weighted points, each the centre of a product of bells (Parzen 1962). A NaN coordinate is one
/// that the point does not have: where either of two points lacks an axis, its factor is 1.
class Parzen {
 public:
  static constexpr std::size_t lanes = 16;

  /// Beyond `capacity`, each new centre takes the place of the oldest.
  Parzen(std::size_t axes, std::size_t capacity) : columns_(axes), capacity_(capacity) {}

  void add(std::span<const double> centre, double weight = 1);

  /// log(flat + Σ weight × Π bell), with a bell for each axis. `flat` is positive.
  double log_sum(std::span<const double> point, std::span<const Bell> bells, double flat) const;

 private:
  /// These and the weights are padded to a multiple of `lanes`.
  std::vector<std::vector<float>> columns_;
  std::vector<float> log_weights_;
  std::size_t capacity_;
  std::size_t added_ = 0;
};

}  // namespace gridwalk
