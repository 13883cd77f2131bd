#include "experiments/toolkit/evaluation/splits.hpp"

#include <algorithm>
#include <set>

#include <gmock/gmock.h>

#include "experiments/toolkit/evaluation/balance.hpp"

namespace gridwalk {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;

/// Rows in no order, with repeated times, and a fifth of them in class 1.
Observations random_rows(std::size_t people, std::size_t rows, Random random) {
  Observations observations{.horizon_seconds = 3};
  for (std::size_t person = 0; person < people; ++person) {
    observations.participants.push_back("p" + std::to_string(person));
  }
  for (std::size_t row = 0; row < rows; ++row) {
    if (people > 0) {
      observations.participant.push_back(row < people ? row : random.below(people));
    }
    observations.time.push_back(static_cast<std::int64_t>(random.below(300)));
    observations.labels.push_back(row % 5 == 0 ? 1 : 0);
  }
  return observations;
}

void expect_people_apart(const Observations& observations, const Split& split) {
  std::set<std::uint32_t> tested;
  for (const std::uint32_t row : split.test) {
    tested.insert(observations.participant[row]);
  }
  EXPECT_FALSE(tested.empty());
  for (const std::uint32_t row : split.train) {
    ASSERT_FALSE(tested.contains(observations.participant[row]));
  }
}

void expect_gap_in_time(const Observations& observations, const Split& split) {
  EXPECT_FALSE(split.train.empty() || split.test.empty());
  for (const std::uint32_t trained : split.train) {
    for (const std::uint32_t tested : split.test) {
      ASSERT_TRUE(observations.participant[trained] != observations.participant[tested] ||
                  observations.time[trained] + observations.horizon_seconds <
                      observations.time[tested]);
    }
  }
}

TEST(Folds, NobodyIsOnBothSidesOfAFoldOrOfItsValidation) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const Observations observations = random_rows(20 + seed, 600, Random(seed));
    const Folds folds(observations, {"participant", 4, 2, seed});
    ASSERT_EQ(folds.count(), 8);
    EXPECT_NE(folds.fold(0).test, folds.fold(4).test);
    std::vector<int> times_tested(observations.size());
    for (int index = 0; index < folds.count(); ++index) {
      const Split split = folds.fold(index);
      expect_people_apart(observations, split);
      const Split inner = folds.validation(split.train, index);
      expect_people_apart(observations, inner);
      EXPECT_TRUE(std::ranges::includes(split.train, inner.test));
      std::ranges::for_each(split.test, [&](std::uint32_t row) { ++times_tested[row]; });
    }
    EXPECT_THAT(times_tested, Each(2));
  }
}

TEST(Folds, InTimeNoTrainingTargetReachesATestRow) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const Observations observations = random_rows(3, 400, Random(seed));
    const Folds folds(observations, {"time", 3, 1, seed});
    for (int index = 0; index < 3; ++index) {
      const Split split = folds.fold(index);
      expect_gap_in_time(observations, split);
      expect_gap_in_time(observations, folds.validation(split.train, index));
      EXPECT_NEAR(split.test.size(), 100, 3);
      EXPECT_NEAR(split.train.size(), 100 * (index + 1), 15);
    }
  }
}

TEST(Folds, WithFewPeopleValidationTakesTheirLatestRows) {
  const Observations observations = random_rows(4, 400, Random(1));
  const Folds folds(observations, {"participant", 5, 1, 1});
  EXPECT_EQ(folds.count(), 4);
  EXPECT_THAT(folds.note(), HasSubstr("4 folds"));
  const Rows training = folds.fold(0).train;
  const Split inner = folds.validation(training, 0);
  expect_gap_in_time(observations, inner);
  EXPECT_NEAR(inner.test.size(), training.size() / 10.0, 2);
}

TEST(Folds, ShuffledRowsKeepTheClassRates) {
  const Observations observations = random_rows(0, 1000, Random(1));
  const Folds folds(observations, {"shuffled", 4, 1, 1});
  const Split split = folds.fold(1);
  EXPECT_EQ(class_counts(observations, split.test, 2), (std::vector<double>{200, 50}));
  EXPECT_EQ(class_counts(observations, folds.validation(split.train, 1).test, 2),
            (std::vector<double>{60, 15}));
}

TEST(Folds, FallBackToASplitThatTheRowsAllow) {
  const auto split_of = [](const Observations& rows) {
    return Folds(rows, {"participant"}).split();
  };
  EXPECT_EQ(split_of(random_rows(1, 100, Random(1))), "time");
  Observations nobody = random_rows(0, 100, Random(1));
  EXPECT_EQ(split_of(nobody), "time");
  nobody.time.clear();
  EXPECT_EQ(split_of(nobody), "shuffled");
}

TEST(Folds, TooFewRowsAreAnObstacleUnderEverySplit) {
  for (const char* split : {"participant", "time", "shuffled"}) {
    for (const std::size_t rows : {0, 1, 3}) {
      const Observations observations =
          random_rows(std::min<std::size_t>(rows, 1), rows, Random(1));
      EXPECT_THAT(Folds(observations, {split}).obstacle(), HasSubstr("too few"));
    }
  }
}

TEST(Balance, UndersamplingKeepsTheSmallClassAndAsManyOfTheOther) {
  const Observations observations = random_rows(0, 1000, Random(1));
  const Rows kept = undersample(observations, all_rows(observations), 3, Random(2));
  EXPECT_EQ(class_counts(observations, kept, 3), (std::vector<double>{200, 200, 0}));
  EXPECT_NEAR(kept[200], 500, 60);
}

}  // namespace
}  // namespace gridwalk
