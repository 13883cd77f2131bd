#pragma once

#include "kernels/core/matrix.hpp"

namespace gridwalk {

/// Up to `count` orthonormal rows that roughly span the directions in which the points reach
/// farthest from zero.
Matrix<double> principal_axes(const Matrix<double>& points, std::size_t count);

}  // namespace gridwalk
