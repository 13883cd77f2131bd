#pragma once

#include <span>
#include <vector>

#include "kernels/core/matrix.hpp"

namespace gridwalk {

/// The weights w >= 0 that minimise |inputs w - targets|, by Lawson and Hanson's active set
/// (Solving Least Squares Problems, chapter 23). It works on the normal equations, so it is for
/// many rows and few columns. A column that adds nothing to those in use gets the weight 0.
std::vector<double> nonnegative_least_squares(const Matrix<double>& inputs,
                                              std::span<const double> targets);

}  // namespace gridwalk
