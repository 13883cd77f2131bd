#include "kernels/core/probabilities.hpp"

#include <algorithm>
#include <cmath>

namespace gridwalk {

Matrix<double> softmax(Matrix<double> scores) {
  for (std::size_t row = 0; row < scores.rows(); ++row) {
    const auto cells = scores.row(row);
    const double largest = std::ranges::max(cells);
    double total = 0;
    for (double& cell : cells) {
      cell = std::exp(cell - largest);
      total += cell;
    }
    for (double& cell : cells) {
      cell /= total;
    }
  }
  return scores;
}

}  // namespace gridwalk
