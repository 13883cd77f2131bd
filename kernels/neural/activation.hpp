#pragma once

#include <cstddef>

#include "kernels/core/random.hpp"
#include "kernels/neural/tensor.hpp"

namespace gridwalk {

/// sums = max(sums + bias, 0), in place; a NaN stays one, so that divergence shows. `traces` gets,
/// for each column, the bits of all its results joined by or: zero if the unit is dead.
void rectify(FloatView sums, const float* bias, float* traces);

/// Zeroes each value with chance `rate`, and divides the rest by 1 - rate. What happens to a value
/// depends only on `random`, its row, and its column counted from `first_column`.
void drop_out(FloatView values, std::size_t first_column, double rate, const Random& random);

/// Backpropagates through both: a value above zero becomes gain × its slope, and the rest stay 0.
void pass_slopes_back(ConstFloatView slopes, float gain, FloatView values);

}  // namespace gridwalk
