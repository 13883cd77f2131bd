#include "kernels/stats/correlation.hpp"

#include <cmath>

#include <gtest/gtest.h>

#include "kernels/core/random.hpp"

namespace gridwalk {
namespace {

using Items = std::vector<CategorisedValue>;

TEST(Correlation, EqualsSciPys) {
  const Items items{{0, 1, 0.9}, {0, 0, 0.2}, {0, 0, 0.4}, {0, 1, 1},
                    {1, 1, 0.5}, {1, 0, 0.6}, {1, 0, 0.1}, {1, 0, 0.3}};
  const auto correlations = correlate_categories(items, 2);
  // From pearsonr and its confidence_interval in SciPy 1.10.
  EXPECT_NEAR(correlations[1].r, 0.7745966692414833, 1e-14);
  EXPECT_NEAR(correlations[1].of_items.low, 0.1539618760175148, 1e-14);
  EXPECT_NEAR(correlations[1].of_items.high, 0.9569374438999256, 1e-14);
  EXPECT_NEAR(correlations[0].r, -correlations[1].r, 1e-14);
}

TEST(Correlation, IsUndefinedWhereASideIsConstant) {
  EXPECT_TRUE(std::isnan(correlate_categories(Items{{0, 0, 1}, {1, 0, 2}}, 2)[0].r));
  EXPECT_TRUE(std::isnan(correlate_categories(Items{{0, 0, 1}, {1, 0, 2}}, 2)[1].r));
  EXPECT_TRUE(
      std::isnan(correlate_categories(Items{{0, 0, 0.1}, {0, 1, 0.1}, {1, 0, 0.1}}, 2)[0].r));
  const Correlation alone = correlate_categories(Items{{0, 0, 1}, {0, 1, 2}}, 2)[1];
  EXPECT_NEAR(alone.r, 1, 1e-14);
  EXPECT_TRUE(std::isnan(alone.of_people.low));
  EXPECT_THROW(correlate_categories(Items{{0, 0, 1}, {1, 1, 2}, {0, 0, 3}}, 2),
               std::invalid_argument);
}

TEST(Correlation, OnlyResamplingPeopleCoversTheTruthWhenPeopleDiffer) {
  // Each person has a usual value and a usual category, which have nothing to do with each other.
  constexpr int studies = 200;
  Random random(1);
  int items_cover = 0;
  int people_cover = 0;
  for (int study = 0; study < studies; ++study) {
    Items items;
    for (std::uint32_t person = 0; person < 49; ++person) {
      const double usual = random.normal();
      const double chance = random.uniform();
      for (int item = 0; item < 100; ++item) {
        items.push_back({person, random.chance(chance) ? 1U : 0U, usual + random.uniform()});
      }
    }
    const Correlation found = correlate_categories(items, 2, {.resamples = 500})[1];
    items_cover += found.of_items.low < 0 && found.of_items.high > 0 ? 1 : 0;
    people_cover += found.of_people.low < 0 && found.of_people.high > 0 ? 1 : 0;
  }
  EXPECT_LT(items_cover, 0.5 * studies);
  EXPECT_NEAR(people_cover, 0.95 * studies, 0.05 * studies - 1);
}

}  // namespace
}  // namespace gridwalk
