#include "kernels/stats/association.hpp"

#include <algorithm>
#include <cmath>

#include <gmock/gmock.h>

#include "kernels/core/random.hpp"

namespace gridwalk {
namespace {

using Codes = std::vector<std::uint32_t>;

Counts counts_of(std::size_t rows, const std::vector<std::int64_t>& cells) {
  Counts counts(rows, cells.size() / rows);
  std::ranges::copy(cells, counts.values().begin());
  return counts;
}

TEST(Agreement, IsPerfectForTheSameClustersUnderOtherNames) {
  const Agreement same = agreement(contingency(Codes{0, 0, 1, 1}, Codes{3, 3, 0, 0}));
  EXPECT_DOUBLE_EQ(same.mutual_information, std::log(2));
  EXPECT_EQ(same.adjusted_mutual_information, 1);
  EXPECT_EQ(same.adjusted_rand_index, 1);
  EXPECT_EQ(agreement(contingency(Codes{0, 0}, Codes{0, 0})).adjusted_rand_index, 1);
}

TEST(Agreement, MatchesSmallCasesWorkedByHand) {
  const Agreement crossed = agreement(contingency(Codes{0, 0, 1, 1}, Codes{0, 1, 0, 1}));
  EXPECT_EQ(crossed.mutual_information, 0);
  EXPECT_DOUBLE_EQ(crossed.adjusted_mutual_information, -0.5);
  EXPECT_DOUBLE_EQ(crossed.adjusted_rand_index, -0.5);
  const Agreement lumped = agreement(contingency(Codes{0, 0, 0, 0}, Codes{0, 1, 2, 2}));
  EXPECT_EQ(lumped.adjusted_mutual_information, 0);
  EXPECT_EQ(lumped.adjusted_rand_index, 0);
}

TEST(Agreement, AveragesZeroOverAllShuffles) {
  const Codes first{0, 0, 0, 0, 0, 1, 1, 2};
  Codes second{0, 0, 0, 0, 1, 1, 1, 3};
  double information = 0;
  double rand_index = 0;
  do {
    const Agreement shuffled = agreement(contingency(first, second));
    information += shuffled.adjusted_mutual_information;
    rand_index += shuffled.adjusted_rand_index;
  } while (std::ranges::next_permutation(second).found);
  EXPECT_NEAR(information, 0, 1e-11);
  EXPECT_NEAR(rand_index, 0, 1e-11);
}

TEST(ChiSquared, GivesThePValuesOfPontinsTable3) {
  // Active spring starters, the active all year, and everybody else: women, then men.
  const auto result = chi_squared_test(counts_of(2, {2074, 1982, 19'877, 605, 580, 5686}));
  EXPECT_NEAR(result.categories[0].p, 0.730, 5e-4);
  EXPECT_NEAR(result.categories[1].p, 0.686, 5e-4);
  // With two degrees of freedom the tail is an exponential.
  EXPECT_NEAR(result.overall.p, std::exp(-result.overall.statistic / 2), 1e-14);
}

TEST(ChiSquared, IsUndefinedWithNothingToCompare) {
  EXPECT_TRUE(std::isnan(chi_squared_test(counts_of(2, {3, 4, 0, 0})).overall.p));
  const auto result = chi_squared_test(counts_of(2, {10, 0, 0, 0, 0, 10}));
  EXPECT_TRUE(std::isnan(result.categories[1].p));
  EXPECT_NEAR(result.overall.p, std::erfc(std::sqrt(10)), 1e-15);
}

TEST(PermutationTest, NearsTheExactChance) {
  // Of the 15 ways to pick two of six people, one is as extreme.
  const Counts people = counts_of(6, {5, 0, 5, 0, 0, 5, 0, 5, 0, 5, 0, 5});
  const Codes groups{1, 1, 0, 0, 0, 0};
  const double p = permutation_test(people, groups, {.permutations = 20'000}).overall.p;
  EXPECT_NEAR(p, 1.0 / 15, 0.006);
  EXPECT_EQ(permutation_test(people, groups, {.permutations = 20'000, .threads = 3}).overall.p, p);
}

TEST(PermutationTest, HoldsItsLevelWhereChiSquaredDoesNot) {
  Random random(1);
  int permuted = 0;
  int pearson = 0;
  for (int study = 0; study < 400; ++study) {
    Counts people(40, 3);
    Counts by_group(3, 3);
    Codes groups(people.rows());
    for (std::size_t person = 0; person < people.rows(); ++person) {
      groups[person] = random.below(3);
      const auto habit = random.below(3);
      for (auto weeks = 5 + random.below(20); weeks > 0; --weeks) {
        const auto cluster = random.chance(0.6) ? habit : random.below(3);
        ++people(person, cluster);
        ++by_group(groups[person], cluster);
      }
    }
    const PermutationOptions options{.permutations = 99, .seed = random.bits()};
    permuted += permutation_test(people, groups, options).overall.p <= 0.05 ? 1 : 0;
    pearson += chi_squared_test(by_group).overall.p <= 0.05 ? 1 : 0;
  }
  EXPECT_NEAR(permuted, 20, 12);
  EXPECT_GT(pearson, 200);
}

}  // namespace
}  // namespace gridwalk
