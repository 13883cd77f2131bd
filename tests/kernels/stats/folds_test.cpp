#include "kernels/stats/folds.hpp"

#include <algorithm>
#include <cmath>

#include <gmock/gmock.h>

#include "kernels/core/random.hpp"

namespace gridwalk {
namespace {

using ::testing::DoubleEq;
using ::testing::ElementsAre;
using ::testing::IsNan;
using Reals = std::vector<double>;

TEST(FoldMean, EqualsTheClosedFormForThreeFolds) {
  const FoldMean folds(Reals{1, NAN, 2, 6}, 0.5);
  EXPECT_DOUBLE_EQ(folds.mean(), 3);
  EXPECT_DOUBLE_EQ(folds.sd(), std::sqrt(7));
  // With two degrees of freedom, the two tails beyond t hold 1 - t / sqrt(2 + t²).
  const double error = std::sqrt(7 * (1.0 / 3 + 0.5));
  const auto tails = [](double t) { return 1 - t / std::sqrt(2 + t * t); };
  EXPECT_NEAR(folds.p_value(), tails(3 / error), 1e-12);
  EXPECT_NEAR(tails(folds.margin() / error), 0.05, 1e-12);
}

TEST(FoldMean, SaysNothingOfOneFoldAndNeedsNoSpread) {
  EXPECT_THAT(FoldMean(Reals{1}, 1).margin(), IsNan());
  EXPECT_THAT(FoldMean(Reals{1}, 1).p_value(), IsNan());
  EXPECT_THAT(FoldMean(Reals{}, 1).mean(), IsNan());
  EXPECT_EQ(FoldMean(Reals{0, 0}, 1).p_value(), 1);
  EXPECT_EQ(FoldMean(Reals{2, 2}, 1).p_value(), 0);
}

/// The gain in accuracy, on each of ten folds, of a nearest-mean classifier that sees one input
/// over one that sees another. Both inputs tell as much, so the true gain is 0.
Reals gains_under_the_null(Random& random) {
  constexpr int folds = 10;
  constexpr int rows = 200;
  Reals gains(folds);
  for (const double sign : {1, -1}) {
    Reals input(rows);
    for (int row = 0; row < rows; ++row) {
      input[row] = random.normal() + 0.2 * (row % 2);
    }
    for (int fold = 0; fold < folds; ++fold) {
      const auto is_tested = [&](int row) { return row * folds / rows == fold; };
      Reals sums(2);
      for (int row = 0; row < rows; ++row) {
        sums[row % 2] += is_tested(row) ? 0 : input[row] / (0.45 * rows);
      }
      for (int row = 0; row < rows; ++row) {
        const bool says_one = std::abs(input[row] - sums[1]) < std::abs(input[row] - sums[0]);
        gains[fold] += is_tested(row) && says_one == (row % 2 == 1) ? sign * folds / rows : 0;
      }
    }
  }
  return gains;
}

TEST(FoldMean, RejectsATrueNullAtAboutItsStatedRate) {
  Random random(1);
  constexpr int rounds = 3000;
  double corrected = 0;
  double plain = 0;
  for (int round = 0; round < rounds; ++round) {
    const Reals gains = gains_under_the_null(random);
    corrected += FoldMean(gains, 1.0 / 9).p_value() < 0.05 ? 1.0 / rounds : 0;
    plain += FoldMean(gains, 0).p_value() < 0.05 ? 1.0 / rounds : 0;
  }
  RecordProperty("corrected", std::to_string(corrected));
  RecordProperty("plain", std::to_string(plain));
  EXPECT_GT(corrected, 0.015);
  EXPECT_LT(corrected, 0.06);
  EXPECT_GT(plain, 0.07);
}

TEST(Holm, StepsDownAndSkipsWhatIsNoTest) {
  EXPECT_THAT(holm_adjusted(Reals{0.04, NAN, 0.01, 0.03, 0.9}),
              ElementsAre(DoubleEq(0.09), IsNan(), DoubleEq(0.04), DoubleEq(0.09), DoubleEq(0.9)));
}

TEST(VarianceExplained, IsOneLessTheRatioOfMeanSquares) {
  const std::vector<std::size_t> groups{0, 0, 2, 2};
  EXPECT_DOUBLE_EQ(variance_explained(Reals{0, 2, 10, 12}, groups), 1 - 2 / (104.0 / 3));
  EXPECT_EQ(variance_explained(Reals{0, 2, 2, 0}, groups), 0);
  EXPECT_EQ(variance_explained(Reals{1, 1, 1, 1}, groups), 0);
}

}  // namespace
}  // namespace gridwalk
