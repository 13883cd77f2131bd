#include <algorithm>
#include <chrono>
#include <functional>

#include <fmt/ranges.h>

#include "tests/experiments/walking/logs.hpp"

namespace gridwalk::walking {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Files = std::map<std::string, std::string>;

Cohort read(const Log& log, const Options& data = {}) {
  return cohort_of({{"steps.csv", plain_table(log)}}, data);
}

std::string error_of(const Files& files) {
  return input_error_of([&] { cohort_of(files); });
}

Options in_zone(const std::string& name) {
  return {{{"time_zone", name}}};
}

std::string fitabase_time(std::int64_t minute) {
  const std::chrono::year_month_day date{
      std::chrono::sys_days(std::chrono::days(first_date + minute / minutes_per_day))};
  const std::int64_t hour = minute / 60 % 24;
  return fmt::format("{}/{}/2024 {}:{:02}:00 {}M", unsigned{date.month()}, unsigned{date.day()},
                     hour % 12 == 0 ? 12 : hour % 12, minute % 60, hour < 12 ? 'A' : 'P');
}

int steps_at(const Log& log, std::int64_t minute) {
  return log.contains(minute) ? log.at(minute) : 0;
}

std::string narrow_table(const Log& log, std::int64_t first, std::int64_t end) {
  std::string text = "ActivityMinute,Steps\r\n";
  for (std::int64_t minute = first; minute < end; ++minute) {
    text += fmt::format("{},{}\r\n", fitabase_time(minute), steps_at(log, minute));
  }
  return text;
}

std::string wide_table(const Log& log, std::int64_t end) {
  std::string text = "Id,ActivityHour";
  for (int minute = 0; minute < 60; ++minute) {
    text += fmt::format(",Steps{:02}", minute);
  }
  for (std::int64_t minute = 0; minute < end; ++minute) {
    text += minute % 60 == 0 ? "\na," + fitabase_time(minute) : "";
    text += fmt::format(",{}", steps_at(log, minute));
  }
  return text;
}

std::string table_of(std::string_view header, const Log& log,
                     const std::function<std::string(std::int64_t, int)>& row) {
  std::string text = fmt::format("{}\n", header);
  for (const auto& [minute, steps] : log) {
    text += row(minute, steps) + '\n';
  }
  return text;
}

TEST(Walks, TakeFiveMinutesInARowOfSixtySteps) {
  Log log = quiet_days(10);
  add_minutes(log, at(0, 8), 5, 60);
  add_minutes(log, at(1, 8), 4, 200);
  add_minutes(log, at(2, 8), 30, 59);
  add_minutes(log, at(3, 8), 9, 100);
  log[at(3, 8, 4)] = 59;
  add_minutes(log, at(4, 8), 9, 100);
  log.erase(at(4, 8, 4));
  EXPECT_THAT(walk_hours(read(log)), ElementsAre(at(0, 8)));
}

TEST(Walks, MarkEveryHourThatTheyTouch) {
  Log log = quiet_days(10);
  add_minutes(log, at(0, 8, 59), 5, 80);
  add_minutes(log, at(1, 8, 55), 5, 80);
  add_minutes(log, at(2, 8, 50), 71, 80);
  add_minutes(log, at(3, 23, 58), 5, 80);
  EXPECT_THAT(walk_hours(read(log)), ElementsAre(at(0, 8), at(0, 9), at(1, 8), at(2, 8), at(2, 9),
                                                 at(2, 10), at(3, 23), at(4, 0)));
}

TEST(WornDays, NeedAStepOrTheHoursAskedFor) {
  Log log = quiet_days(12);
  log[at(12, 9)] = 0;
  log[at(13, 9)] = 1;
  for (int day = 0; day < 10; ++day) {
    log[at(day, 13)] = 1;
  }
  EXPECT_EQ(read(log).people[0].days.size(), 13);
  EXPECT_EQ(read(log, {{{"min_wear_hours", std::int64_t{2}}}}).people[0].days.size(), 10);
}

TEST(WornDays, PeopleWithFewerThanTenAreLeftOutAndCounted) {
  const Cohort cohort =
      cohort_of({{"steps.csv", plain_table(quiet_days(10)) + plain_rows(quiet_days(9), "b") +
                                   plain_rows({{0, 0}}, "c")}});
  ASSERT_EQ(cohort.people.size(), 1);
  EXPECT_THAT(cohort.notes, Contains(HasSubstr("Left out 2 of 3 people")));
  EXPECT_THAT(error_of({{"steps.csv", plain_table(quiet_days(9))}}),
              HasSubstr("nobody has 10 worn days; the most among 1 person is 9"));
}

TEST(Readers, EveryFormGivesTheSameDays) {
  Random random(1);
  const Log log = random_log(random, 32);
  const std::int64_t end = at(33, 0);
  const auto epoch = [](std::int64_t minute) { return (at(first_date, 0) + minute) * 60; };
  const auto heartsteps_row = [](std::int64_t minute, int steps) {
    return fmt::format("a,{},{},{}", spelled(minute + 300), spelled(minute), steps);
  };
  const auto epoch_row = [&](std::int64_t minute, int steps) {
    return fmt::format("{},{}", epoch(minute), steps);
  };
  const auto half_minutes = [&](std::int64_t minute, int steps) {
    return fmt::format("{},{}\n{},{}", epoch(minute) + 30, steps - 20, epoch(minute), 20);
  };
  const auto two_columns = [](std::int64_t minute, int steps) {
    return fmt::format("{};{};{},0", spelled(minute).substr(0, 10), spelled(minute).substr(11),
                       steps);
  };
  Texts lines;
  for (const auto& minute : log) {
    lines.push_back(plain_rows({minute}));
  }
  random.shuffle(lines);
  const std::string narrow = "a_minuteStepsNarrow_20240301_20240402.csv";
  const Cohort expected = read(log);
  const std::int64_t mid_walk = walk_hours(expected).at(20) + 30;
  const std::vector<Files> forms{
      {{"wide.csv", wide_table(log, end)}},
      {{narrow, narrow_table(log, 0, end)}},
      {{"jbsteps.csv",
        table_of("user.index,steps.utime,steps.utime.local,steps", log, heartsteps_row)}},
      {{"a.csv", table_of("timestamp,step_count", log, epoch_row)}},
      {{"a.csv", table_of("Date;Time;Steps", log, two_columns)}},
      {{"a.csv", table_of("time,steps", log, half_minutes)}},
      {{"shuffled.csv", fmt::format("id,time,steps\n{}", fmt::join(lines, ""))}},
      {{"twice.csv", plain_table(log) + plain_rows(log)}},
      {{narrow, narrow_table(log, 0, mid_walk)}, {"a.csv", narrow_table(log, mid_walk, end)}},
      {{narrow, narrow_table(log, 0, end)},
       {"wide.csv", wide_table(log, end)},
       {"a.csv", table_of("time,steps", log, half_minutes)}}};
  for (std::size_t form = 0; form < forms.size(); ++form) {
    const Cohort cohort = cohort_of(forms[form], in_zone("UTC"), 2);
    EXPECT_TRUE(cohort.people == expected.people) << "form " << form;
  }
}

TEST(Readers, AWalkJoinsAcrossFiles) {
  Log first = quiet_days(10);
  Log second;
  add_minutes(first, at(0, 8), 3, 70);
  add_minutes(second, at(0, 8, 3), 2, 70);
  EXPECT_THAT(
      walk_hours(cohort_of({{"1.csv", plain_table(second)}, {"2.csv", plain_table(first)}})),
      ElementsAre(at(0, 8)));
}

TEST(Readers, OfTwoCountsForOneMinuteTheLargerStands) {
  Log first = quiet_days(10);
  Log second;
  add_minutes(first, at(0, 8), 5, 40);
  add_minutes(second, at(0, 8), 5, 40);
  add_minutes(first, at(1, 8), 5, 70);
  add_minutes(second, at(1, 8), 5, 20);
  for (const Files& files : {Files{{"1.csv", plain_table(first)}, {"2.csv", plain_table(second)}},
                             Files{{"1.csv", plain_table(second) + plain_rows(first)}}}) {
    const Cohort cohort = cohort_of(files);
    EXPECT_THAT(walk_hours(cohort), ElementsAre(at(1, 8)));
    EXPECT_THAT(cohort.notes, Contains(testing::ContainsRegex("Dropped 10 .* 5 of them differed")));
  }
}

TEST(Readers, FitabaseDatesNeedNoDayAboveTwelve) {
  const Log log = quiet_days(10);
  EXPECT_TRUE(cohort_of({{"a.csv", narrow_table(log, 0, at(10, 0))}}).people == read(log).people);
  EXPECT_THAT(error_of({{"a.csv", "ActivityMinute,Steps\n01/03/2024 13:00,5\n"}}),
              HasSubstr("data.date_order"));
}

TEST(Readers, TotalsAreRefusedWithTheReason) {
  for (const auto& [spacing, reason] : std::map<int, std::string>{
           {5, "totals over 5 minutes"}, {60, "hourly totals"}, {1'440, "daily totals"}}) {
    Log totals;
    for (std::int64_t minute = 0; minute < at(12, 0); minute += spacing) {
      totals[minute] = 90;
    }
    EXPECT_THAT(error_of({{"totals.csv", plain_table(totals)}}), HasSubstr(reason));
    const Cohort cohort = cohort_of(
        {{"totals.csv", plain_table(totals)}, {"steps.csv", plain_table(quiet_days(10))}});
    EXPECT_EQ(cohort.people[0].days.size(), 10);
    EXPECT_THAT(cohort.notes, Contains(HasSubstr(reason)));
  }
  Log at_each_sync;
  for (std::int64_t day = 0; day < 12; ++day) {
    at_each_sync[at(day, 20, day * day)] = 8'000;
  }
  EXPECT_THAT(error_of({{"totals.csv", plain_table(at_each_sync)}}),
              HasSubstr("12 of its 12 counts exceed 400 steps"));
}

TEST(Readers, AFewMinutesOnAGridAreNotTotals) {
  const Cohort cohort = cohort_of({{"1.csv", plain_table(quiet_days(10))},
                                   {"2.csv", plain_table({{at(10, 9), 5}, {at(10, 9, 10), 5}})}});
  EXPECT_EQ(cohort.people[0].days.size(), 11);
}

TEST(Readers, BadCellsAreNamedAndMissingOnesCounted) {
  const std::string table = plain_table(quiet_days(10));
  EXPECT_THAT(error_of({{"a.csv", table + "a,2024-03-01 09:00,-1\n"}}),
              HasSubstr("a.csv: line 22, column 3 \"steps\": \"-1\" is a negative count"));
  EXPECT_THAT(error_of({{"a.csv", "Id,ActivityHour,Steps00,Steps01\na,2024-03-01 09:00,1,1\n"}}),
              HasSubstr("there is no column \"Steps02\""));
  EXPECT_THAT(error_of({{"a.csv", "time,steps\n"}}), HasSubstr("no row"));
  EXPECT_THAT(error_of({{"a.csv", "time,steps\n2024-03-01 09:00,\n"}}), HasSubstr("0 or missing"));
  const Texts notes = cohort_of({{"a.csv", table + "a,,5\na,2024-03-01 09:00,NA\n"}}).notes;
  EXPECT_THAT(notes, Contains("Left out 1 rows with no time."));
  EXPECT_THAT(notes, Contains("Took 1 missing counts as no steps."));
}

/// Rows of 70 steps at those times of one date, among quiet days.
std::vector<std::int64_t> walks_on(std::string_view date, const Texts& times, const Options& data) {
  std::string text = plain_table(quiet_days(10));
  for (const std::string& time : times) {
    text += fmt::format("a,{}T{},70\n", date, time);
  }
  return walk_hours(cohort_of({{"a.csv", text}}, data));
}

TEST(ClockChanges, AWalkGoesOnThroughThem) {
  const Options detroit = in_zone("America/Detroit");
  constexpr int spring = 9;
  constexpr int autumn = 247;
  EXPECT_THAT(walks_on("2024-03-10", {"01:58", "01:59", "03:00", "03:01", "03:02"}, detroit),
              ElementsAre(at(spring, 1), at(spring, 3)));
  EXPECT_THAT(walks_on("2024-11-03", {"01:58", "01:59", "02:00", "02:01", "02:02"}, detroit),
              ElementsAre(at(autumn, 1), at(autumn, 2)));
  EXPECT_THAT(walks_on("2024-11-03", {"05:58Z", "05:59Z", "06:00Z", "06:01Z", "06:02Z"}, detroit),
              ElementsAre(at(autumn, 1)));
  EXPECT_THAT(
      walks_on("2024-11-03", {"01:58-04", "01:59-04", "01:00-05", "01:01-05", "01:02-05"}, {}),
      ElementsAre(at(autumn, 1)));
}

TEST(ClockChanges, TheTwoPassesOfAnHourDoNotMix) {
  EXPECT_THAT(
      walks_on("2024-11-03", {"01:10-04", "01:12-04", "01:14-04", "01:11-05", "01:13-05"}, {}),
      IsEmpty());
}

TEST(ClockChanges, SkippedTimesMoveOnAnHour) {
  EXPECT_THAT(walks_on("2024-03-10",
                       {"02:00", "02:01", "02:02", "02:03", "02:04", "03:00", "03:01", "03:02"},
                       in_zone("America/Detroit")),
              ElementsAre(at(9, 3)));
}

TEST(ClockChanges, FilesWithAndWithoutOffsetsNeedTheZone) {
  Log log = quiet_days(10);
  add_minutes(log, at(0, 8), 120, 70);
  const auto with_offset = [](std::int64_t minute, int steps) {
    return fmt::format("{}+01:00,{}", spelled(minute), steps);
  };
  const Files files{{"a.csv", table_of("time,steps", log, with_offset)},
                    {"b.csv", plain_table(log)}};
  EXPECT_THAT(error_of(files), HasSubstr("set data.time_zone"));
  EXPECT_TRUE(cohort_of(files, in_zone("Europe/Paris")).people == read(log).people);
}

}  // namespace
}  // namespace gridwalk::walking
