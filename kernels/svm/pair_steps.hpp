#pragma once

#include <cstdint>
#include <span>

#include "kernels/svm/dual.hpp"

namespace gridwalk::svm {

/// Sequential minimal optimisation of a working set, with pairs chosen by second-order gain (Fan,
/// Chen and Lin 2005). `rows` are the kernel's rows of the `points`. It updates the coefficients
/// and the count of steps, and leaves the residuals as they were.
void take_pair_steps(Dual& part, std::span<const std::uint32_t> points,
                     std::span<const float* const> rows, double tolerance);

}  // namespace gridwalk::svm
