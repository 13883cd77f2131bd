#include "kernels/core/random.hpp"

#include <map>
#include <vector>

#include <gtest/gtest.h>

namespace gridwalk {
namespace {

TEST(Random, MatchesThePublishedSplitMix64Stream) {
  Random random(0);
  EXPECT_EQ(random.bits(), 0xe220a8397b1dcdafU);
  EXPECT_EQ(random.bits(), 0x6e789e6aa1b965f4U);
}

TEST(Random, KeyedStreamsRepeatAndDiffer) {
  const Random random(7);
  EXPECT_EQ(random.keyed(1).bits(), random.keyed(1).bits());
  EXPECT_NE(random.keyed(1).bits(), random.keyed(2).bits());
  EXPECT_NE(random.keyed(1).keyed(2).bits(), random.keyed(2).keyed(1).bits());
}

TEST(Random, NormalDrawsHaveMeanZeroAndVarianceOne) {
  Random random(3);
  constexpr int draws = 100'000;
  double sum = 0;
  double squares = 0;
  for (int draw = 0; draw < draws; ++draw) {
    const double value = random.normal();
    sum += value;
    squares += value * value;
  }
  EXPECT_NEAR(sum / draws, 0, 0.015);
  EXPECT_NEAR(squares / draws, 1, 0.02);
}

TEST(Random, ShufflesIntoEveryOrderEquallyOften) {
  Random random(5);
  std::map<std::vector<int>, int> counts;
  for (int draw = 0; draw < 6000; ++draw) {
    std::vector<int> order{0, 1, 2};
    random.shuffle(order);
    ++counts[order];
  }
  ASSERT_EQ(counts.size(), 6U);
  for (const auto& [order, count] : counts) {
    EXPECT_NEAR(count, 1000, 120);
  }
}

}  // namespace
}  // namespace gridwalk
