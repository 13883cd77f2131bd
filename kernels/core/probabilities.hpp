#pragma once

#include "kernels/core/matrix.hpp"

namespace gridwalk {

/// Turns each row of log odds into probabilities.
Matrix<double> softmax(Matrix<double> scores);

}  // namespace gridwalk
