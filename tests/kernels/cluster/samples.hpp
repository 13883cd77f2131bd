#pragma once

#include <cmath>
#include <functional>
#include <map>
#include <string>

#include "kernels/core/matrix.hpp"
#include "kernels/core/random.hpp"

namespace gridwalk::testing {

/// Gives the value at a row and column.
using Shape = std::function<double(std::size_t, std::size_t, Random&)>;

inline Matrix<double> sample(const Shape& shape, std::size_t count, std::size_t columns,
                             std::uint64_t seed = 1) {
  Random random(seed);
  Matrix<double> rows(count, columns);
  for (std::size_t row = 0; row < count; ++row) {
    for (std::size_t column = 0; column < columns; ++column) {
      rows(row, column) = shape(row, column, random);
    }
  }
  return rows;
}

inline Matrix<double> column_of(const std::vector<double>& values) {
  return sample([&](auto row, auto, auto&) { return values[row]; }, values.size(), 1);
}

inline double skewed(std::size_t row, std::size_t /*column*/, Random& random) {
  return std::exp(0.3 * (row % 5) + 0.5 * random.normal());
}

/// Tables with no ties, most of them hard on single precision.
inline std::map<std::string, Shape> tie_free_shapes() {
  return {
      {"skewed", skewed},
      {"near 1e9", [](auto, auto, Random& random) { return 1e9 + 100 * random.normal(); }},
      {"two far groups",
       [](auto row, auto, Random& random) { return 1e9 * (row % 2) + 100 * random.normal(); }},
      {"an outlier",
       [](auto row, auto, Random& random) { return row == 3 ? 1e30 : random.normal(); }},
      {"tiny", [](auto, auto, Random& random) { return 1e-40 * random.normal(); }},
      {"huge", [](auto, auto, Random& random) { return 1e60 * random.normal(); }},
      {"a constant column",
       [](auto, auto column, Random& random) { return column == 1 ? 5 : random.normal(); }},
      {"growing gaps", [](auto row, auto, auto&) { return std::pow(1.07, row); }},
  };
}

inline std::map<std::string, Shape> tied_shapes() {
  return {
      {"small counts", [](auto, auto, Random& random) { return random.below(4); }},
      {"tenths", [](auto, auto, Random& random) { return 0.1 * random.below(6); }},
      {"mostly zero",
       [](auto, auto, Random& random) { return random.chance(0.1) ? 1 : -0.0 * random.normal(); }},
      {"one-hot", [](auto row, auto column, auto&) { return row % 97 == column ? 0.3 : 0; }},
      {"even steps", [](auto row, auto, auto&) { return row; }},
      {"each row twice",
       [](auto row, auto column, auto&) { return Random(row / 2).keyed(column).uniform(); }},
      {"all equal", [](auto, auto, auto&) { return 7; }},
  };
}

}  // namespace gridwalk::testing
