#include "kernels/core/product.hpp"

#include <cmath>
#include <stdexcept>

#include <gmock/gmock.h>

#include "kernels/core/random.hpp"

namespace gridwalk {
namespace {

/// Small whole numbers, so that sums are exact in any order.
Matrix<float> whole_numbers(Random& random) {
  Matrix<float> matrix(70, 70);
  for (float& value : matrix.values()) {
    value = static_cast<float>(random.below(9)) - 4;
  }
  return matrix;
}

MatrixView<float> corner(Matrix<float>& matrix, std::size_t rows, std::size_t columns, bool flip) {
  return view(matrix).row_range(0, flip ? columns : rows).column_range(0, flip ? rows : columns);
}

float dot(const Matrix<float>& left, const Matrix<float>& right, std::size_t row,
          std::size_t column, std::size_t depth, const ProductOptions& options) {
  float sum = 0;
  for (std::size_t inner = 0; inner < depth; ++inner) {
    sum += (options.transpose_left ? left(inner, row) : left(row, inner)) *
           (options.transpose_right ? right(column, inner) : right(inner, column));
  }
  return sum;
}

TEST(Product, EqualsThePlainSumOnStridedViews) {
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const ProductOptions options{.transpose_left = random.chance(0.5),
                                 .transpose_right = random.chance(0.5),
                                 .accumulate = random.chance(0.5),
                                 .scale = -2,
                                 .threads = 1 + trial % 2};
    const auto length = [&] { return random.below(random.chance(0.3) ? 3 : 70); };
    const std::size_t rows = length();
    const std::size_t columns = length();
    const std::size_t depth = length();
    auto left = whole_numbers(random);
    auto right = whole_numbers(random);
    auto result = whole_numbers(random);
    auto expected = result;
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t column = 0; column < columns; ++column) {
        expected(row, column) = (options.accumulate ? result(row, column) : 0) +
                                options.scale * dot(left, right, row, column, depth, options);
        result(row, column) = options.accumulate ? result(row, column) : NAN;
      }
    }
    multiply(corner(left, rows, depth, options.transpose_left),
             corner(right, depth, columns, options.transpose_right),
             corner(result, rows, columns, false), options);
    ASSERT_TRUE(result == expected) << rows << " x " << depth << " x " << columns;
  }
}

TEST(Product, RefusesShapesThatDoNotFit) {
  const Matrix<float> factor(2, 3);
  Matrix<float> result(2, 3);
  EXPECT_THROW(multiply(view(factor), view(factor), view(result)), std::invalid_argument);
}

}  // namespace
}  // namespace gridwalk
