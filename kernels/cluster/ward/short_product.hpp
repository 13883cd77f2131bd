#pragma once

#include <cstdint>
#include <span>

#include "kernels/core/product.hpp"

// Dot products of vectors rounded to 16-bit integers. x86 multiplies twice as many of these at a
// time as it does floats, and the sums are exact, so all of the error is in the rounding.

namespace gridwalk {

/// Two coordinates that follow each other.
struct alignas(4) ShortPair {
  std::int16_t first;
  std::int16_t second;
};

/// A vector is `step` times its integers, each to within half a step.
struct Rounding {
  float step;
  float squared_norm;  ///< before rounding
};

/// The length of vectors passed to `round_difference` is a multiple of this.
inline constexpr std::size_t short_padding = 16;

/// Rounds point - origin, with the step that gives it a length of `steps`, at most 32,767.
/// `scratch` is as long as the point.
Rounding round_difference(std::span<const double> point, std::span<const double> origin,
                          float steps, std::span<float> scratch, std::span<ShortPair> rounded);

/// A strip holds this many vectors side by side: all their first pairs, then their second, and so
/// on.
inline constexpr std::size_t strip_width = 32;

/// Sets products(r, s) to the dot product of row r and vector s of the strip.
void multiply_strip(MatrixView<const ShortPair> rows, const ShortPair* strip,
                    MatrixView<float> products);

}  // namespace gridwalk
