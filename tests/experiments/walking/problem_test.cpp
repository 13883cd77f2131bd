#include "experiments/walking/problem.hpp"

#include <algorithm>

#include "experiments/toolkit/evaluation/splits.hpp"
#include "tests/experiments/walking/logs.hpp"

namespace gridwalk::walking {
namespace {

using testing::ElementsAre;

WalkProblem problem_of(const Log& log, MissingDays missing_days = MissingDays::drop) {
  return {cohort_of({{"steps.csv", plain_table(log)}}).people, missing_days};
}

std::int64_t minute_of(const WalkProblem& problem, std::uint32_t row) {
  return problem.observations().time.at(row) / seconds_per_minute - at(first_date, 0);
}

/// The number of rows if there is none at that time.
std::uint32_t row_at(const WalkProblem& problem, std::int64_t minute) {
  const auto& times = problem.observations().time;
  return std::ranges::find(times, (at(first_date, 0) + minute) * seconds_per_minute) -
         times.begin();
}

std::vector<std::int64_t> positives(const WalkProblem& problem) {
  std::vector<std::int64_t> minutes;
  for (const std::uint32_t row : all_rows(problem.observations())) {
    if (problem.observations().labels[row] == 1) {
      minutes.push_back(minute_of(problem, row));
    }
  }
  return minutes;
}

TextMap inputs_at(const WalkProblem& problem, std::int64_t minute) {
  TextMap values;
  for (const InputBlock& block : problem.inputs({})) {
    const std::uint32_t entry = block.entry(row_at(problem, minute));
    for (const Variable* variable : block.variables) {
      values[variable->name] = variable->levels.at(variable->codes.at(entry));
    }
  }
  return values;
}

double forecast_at(const WalkProblem& problem, std::string_view baseline, const Rows& training,
                   std::int64_t minute) {
  return problem.fit_baseline(baseline, training)({row_at(problem, minute)}).values(0, 1);
}

/// Days 0 to 11 but for day 5, with walks on days 2, 3 and 4.
Log log_with_a_gap() {
  Log log = quiet_days(12);
  log.erase(log.lower_bound(at(5, 0)), log.lower_bound(at(6, 0)));
  for (const std::int64_t start : {at(2, 9, 30), at(3, 0, 10), at(4, 23, 10)}) {
    add_minutes(log, start, 5, 80);
  }
  return log;
}

TEST(Rows, TheLabelCoversThreeHoursOfWornDays) {
  const WalkProblem problem = problem_of(log_with_a_gap());
  EXPECT_EQ(problem.observations().size(), 11 * 24 - 2 * 2);
  EXPECT_THAT(positives(problem),
              ElementsAre(at(2, 7), at(2, 8), at(2, 9), at(2, 22), at(2, 23), at(3, 0), at(4, 21)));
  EXPECT_EQ(minute_of(problem, row_at(problem, at(4, 21)) + 1), at(6, 0));
}

TEST(Rows, UnwornDaysMayCountAsHavingNoWalk) {
  const WalkProblem problem = problem_of(log_with_a_gap(), MissingDays::no_walk);
  EXPECT_EQ(problem.observations().size(), 12 * 24);
  EXPECT_THAT(positives(problem), ElementsAre(at(2, 7), at(2, 8), at(2, 9), at(2, 22), at(2, 23),
                                              at(3, 0), at(4, 21), at(4, 22), at(4, 23)));
  EXPECT_EQ(inputs_at(problem, at(6, 0)).at("back1_hour12"), "missing");
}

TEST(Rows, AStrayDateAddsOnlyItsOwnDay) {
  const Cohort cohort = cohort_of(
      {{"a.csv", plain_table(quiet_days(10)) + "a,1970-01-01 00:00,3\na,2099-12-31 10:00,3\n"}});
  EXPECT_THAT(cohort.notes, testing::Contains(testing::HasSubstr("stray dates")));
  EXPECT_EQ(WalkProblem(cohort.people, MissingDays::no_walk).observations().size(), 12 * 24);
  EXPECT_EQ(WalkProblem(cohort.people, MissingDays::drop).observations().size(), 12 * 24 - 3 * 2);
}

TEST(Inputs, AreTheClockAndFiveWeeksOfHours) {
  Log log = log_with_a_gap();
  log[at(37, 12)] = 1;
  const WalkProblem problem = problem_of(log);
  const TextMap inputs = inputs_at(problem, at(37, 15));
  EXPECT_EQ(inputs.size(), 844);
  for (const auto& [name, value] : TextMap{{"hour", "15"},
                                           {"weekday", "sunday"},
                                           {"month", "4"},
                                           {"day_of_month", "7"},
                                           {"back35_hour8", "no_walk"},
                                           {"back35_hour9", "walk"},
                                           {"back34_hour0", "walk"},
                                           {"back33_hour23", "walk"},
                                           {"back32_hour0", "missing"},
                                           {"back1_hour23", "missing"}}) {
    EXPECT_EQ(inputs.at(name), value) << name;
  }
  std::size_t columns = 0;
  std::vector<std::size_t> entries;
  for (const InputBlock& block : problem.inputs({})) {
    entries.push_back(block.variables.front()->size());
    for (const Variable* variable : block.variables) {
      columns += variable->levels.size();
    }
  }
  EXPECT_EQ(columns, 2'594);
  EXPECT_THAT(entries, ElementsAre(24, 12));
}

TEST(Inputs, AWalkThatMidnightCutsShortShowsADayLater) {
  Log log = quiet_days(10);
  add_minutes(log, at(2, 23, 56), 5, 80);
  add_minutes(log, at(6, 23, 55), 6, 80);
  const WalkProblem problem = problem_of(log);
  EXPECT_EQ(inputs_at(problem, at(3, 0)).at("back1_hour23"), "no_walk");
  EXPECT_EQ(inputs_at(problem, at(4, 0)).at("back2_hour23"), "walk");
  EXPECT_EQ(inputs_at(problem, at(7, 0)).at("back1_hour23"), "walk");
}

TEST(Inputs, NoneSeesPastItsLastMidnight) {
  for (int day = 15; day < 45; ++day) {
    Random random(day);
    Log log = random_log(random, 50);
    log[at(day, 12)] = 1;
    // From that midnight on, one person never stops and the other all but never moves.
    Log still(log.begin(), log.lower_bound(at(day, 0)));
    still[at(day, 12)] = 1;
    add_minutes(log, at(day, 0), minutes_per_day, 100);
    const WalkProblem one = problem_of(log);
    const WalkProblem other = problem_of(still);
    const Rows earlier{0, 1, 2};
    for (const int hour : {0, 21}) {
      EXPECT_TRUE(inputs_at(one, at(day, hour)) == inputs_at(other, at(day, hour))) << day;
      EXPECT_EQ(forecast_at(one, "own_hour_of_day", earlier, at(day, hour)),
                forecast_at(other, "own_hour_of_day", earlier, at(day, hour)));
    }
  }
}

TEST(Splits, InTimeKeepEveryLabelBeforeTheTestRows) {
  const WalkProblem problem = problem_of(quiet_days(20));
  const Folds folds(problem.observations(), {.split = "time"});
  for (int index = 0; index < folds.count(); ++index) {
    const Split split = folds.fold(index);
    // A walk that starts in the label's last minute is settled four minutes later.
    EXPECT_LE(minute_of(problem, split.train.back()) + at(0, 3, 4),
              minute_of(problem, split.test.front()));
  }
}

TEST(Baselines, AreRatesAtThatHour) {
  const WalkProblem problem = problem_of(log_with_a_gap());
  Rows first_days = all_rows(problem.observations());
  first_days.resize(row_at(problem, at(4, 0)));
  EXPECT_DOUBLE_EQ(forecast_at(problem, "hour_of_day", first_days, at(10, 8)), 0.25);
  EXPECT_DOUBLE_EQ(forecast_at(problem, "hour_of_day", first_days, at(10, 15)), 0);
  // An hour that training lacks gets the rate of all hours.
  EXPECT_DOUBLE_EQ(forecast_at(problem, "hour_of_day", {0, row_at(problem, at(2, 8))}, at(10, 15)),
                   0.5);

  // One walk in nine worn days, and four more days at the usual rate.
  EXPECT_DOUBLE_EQ(forecast_at(problem, "own_hour_of_day", first_days, at(10, 8)), (1.0 + 1) / 13);
  // At 23:00 days 4 and 9 tell nothing: their hours run into an unworn day, and into today.
  EXPECT_DOUBLE_EQ(forecast_at(problem, "own_hour_of_day", first_days, at(10, 23)), (1.0 + 1) / 11);
  EXPECT_DOUBLE_EQ(forecast_at(problem, "own_hour_of_day", first_days, at(0, 8)), 0.25);
}

}  // namespace
}  // namespace gridwalk::walking
