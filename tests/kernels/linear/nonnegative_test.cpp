#include "kernels/linear/nonnegative.hpp"

#include <algorithm>
#include <numeric>

#include <gmock/gmock.h>

#include "kernels/core/random.hpp"

namespace gridwalk {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;

TEST(Nonnegative, HoldsAtZeroWhatLeastSquaresWouldMakeNegative) {
  // The line through the points is 4 - x. With its slope held at 0, the best is their mean.
  Matrix<double> inputs(3, 2);
  std::ranges::copy(std::vector{1, 1, 1, 2, 1, 3}, inputs.values().begin());
  EXPECT_THAT(nonnegative_least_squares(inputs, std::vector{3.0, 2.0, 1.0}),
              ElementsAre(DoubleNear(2, 1e-12), 0));
  EXPECT_THAT(nonnegative_least_squares(inputs, std::vector{3.0, 5.0, 7.0}),
              ElementsAre(DoubleNear(1, 1e-12), DoubleNear(2, 1e-12)));
  EXPECT_THROW(nonnegative_least_squares(inputs, std::vector{1.0}), std::invalid_argument);
}

// The problem is convex, so Karush, Kuhn and Tucker's conditions prove a minimum.
TEST(Nonnegative, IsOptimalWithEmptyEqualAndTooManyColumns) {
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    Random random(seed);
    Matrix<double> inputs(random.below(30), 3 + random.below(6));
    std::vector<double> targets;
    for (std::size_t row = 0; row < inputs.rows(); ++row) {
      std::ranges::generate(inputs.row(row), [&] { return 2 + random.normal(); });
      inputs(row, 0) = seed % 3 == 0 ? 0 : inputs(row, 0);
      inputs(row, 1) = seed % 2 == 0 ? inputs(row, 2) : inputs(row, 1);
      targets.push_back(3 + 2 * random.normal());
    }
    const std::vector<double> weights = nonnegative_least_squares(inputs, targets);
    for (std::size_t column = 0; column < inputs.columns(); ++column) {
      double slope = 0;
      for (std::size_t row = 0; row < inputs.rows(); ++row) {
        slope += inputs(row, column) * std::inner_product(weights.begin(), weights.end(),
                                                          inputs.row(row).begin(), -targets[row]);
      }
      ASSERT_GE(weights[column], 0) << seed;
      ASSERT_GE(slope, -1e-7) << seed;
      ASSERT_NEAR(slope * weights[column], 0, 1e-7) << seed;
    }
  }
}

}  // namespace
}  // namespace gridwalk
