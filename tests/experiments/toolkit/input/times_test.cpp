#include "experiments/toolkit/input/times.hpp"

#include <absl/time/time.h>
#include <gmock/gmock.h>

#include "kernels/core/random.hpp"
#include "tests/support/input_files.hpp"

namespace gridwalk {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

DataOptions new_york() {
  return {.zone = Zone("America/New_York")};
}

std::vector<std::optional<Moment>> moments_of(const std::string& text, const DataOptions& options) {
  const TextTable table("t.csv", text, options);
  TimeReader times(table);
  std::vector<std::optional<Moment>> moments;
  for (RowCursor row = table.rows(); row.next();) {
    moments.push_back(times.read(row));
  }
  return moments;
}

Texts local_times_of(const std::string& text, const DataOptions& options = {}) {
  Texts times;
  for (const auto& moment : moments_of(text, options)) {
    times.push_back(moment ? format_time(moment->local) : "missing");
  }
  return times;
}

std::string time_error_of(const std::string& text, const DataOptions& options = {}) {
  return input_error_of([&] { moments_of(text, options); });
}

TEST(TimeReader, ReadsOneMomentInEverySpelling) {
  const Moment expected{.local = 1'460'559'840, .utc = 1'460'574'240};
  for (const std::string cell : {"2016-04-13T15:04:00",
                                 "2016-04-13 15:04",
                                 "2016/4/13 15:04:00.000",
                                 "4/13/2016 3:04:00 PM",
                                 "4/13/16 3:04pm",
                                 "13/04/2016 15:04",
                                 "13.04.2016, 15:04",
                                 "13 Apr 2016 15:04",
                                 "13-APR-16 3:04 p.m.",
                                 "April 13, 2016 3:04\u202fPM",
                                 "20160413 15:04",
                                 "2016-04-13T19:04:00Z",
                                 "2016-04-13 19:04:00 UTC",
                                 "2016-04-14T00:34:00+05:30",
                                 "2016-04-13 15:04:00 -0400",
                                 "2016-04-13 21:04:00+02",
                                 "1460574240",
                                 "1460574240.0",
                                 "1.460574240000000000e+09",
                                 "1.460574240E+12",
                                 "1460574240000",
                                 "1460574240000000",
                                 "1460574240000000000"}) {
    EXPECT_THAT(moments_of("n\ttime\n1\t" + cell, new_york()), ElementsAre(expected)) << cell;
  }
  EXPECT_THAT(moments_of("Time,Date\n3:04 PM,4/13/2016\n", new_york()), ElementsAre(expected));
}

TEST(TimeReader, ReadsMidnightNoonFractionsAndMissingCells) {
  EXPECT_THAT(local_times_of("n,ActivityHour\n1,4/13/2016 12:00:00 AM\n1,4/13/2016 12:00 PM\n1,NA"),
              ElementsAre("2016-04-13T00:00:00", "2016-04-13T12:00:00", "missing"));
  EXPECT_THAT(local_times_of("date\n20160229\n"), ElementsAre("2016-02-29T00:00:00"));
  EXPECT_THAT(local_times_of("time\n2016-04-13T15:04+09:00\n"), ElementsAre("2016-04-13T15:04:00"));
  for (const auto& moment :
       moments_of("time\n1460574240.25\n1460574240250\n2016-04-13 15:04:00.2509\n", new_york())) {
    EXPECT_EQ(moment, (Moment{1'460'559'840, 1'460'574'240, 250}));
  }
}

TEST(TimeReader, SettlesDayAndMonthByTheWholeFile) {
  EXPECT_EQ(local_times_of("date\n1/2/2016\n13/2/2016\n")[0], "2016-02-01T00:00:00");
  EXPECT_EQ(local_times_of("date\n1/2/2016\n1/13/2016\n")[0], "2016-01-02T00:00:00");
  EXPECT_EQ(local_times_of("date\n1/2/2016\n", {.date_order = DateOrder::day_first})[0],
            "2016-02-01T00:00:00");
  EXPECT_THAT(time_error_of("date\n1/1/2016\n1/2/2016\n"),
              HasSubstr("line 3, column 1 \"date\": \"1/2/2016\" leaves the order of day and month "
                        "open; set data.date_order"));
  EXPECT_THAT(time_error_of("date\n1/13/2016\n13/1/2016\n"),
              HasSubstr("month first, as line 2 has it"));
}

TEST(TimeReader, RefusesWhatIsNoTime) {
  for (const std::string cell : {"soon", "2016-04-13 25:00", "2016-04-13 13:00 PM", "1.46E+09",
                                 "2016-04-13 10:60", "2016-04-13 10:00+15", "2016-04-13 10:00 x"}) {
    EXPECT_THAT(time_error_of("time\n" + cell), HasSubstr("is not a date or time")) << cell;
  }
  EXPECT_THAT(time_error_of("time\n2015-02-29\n"), HasSubstr("not in the calendar"));
  EXPECT_THAT(time_error_of("time\n0001-01-01\n"), HasSubstr("outside the years 1900 to 2199"));
  EXPECT_THAT(time_error_of("time\n99999999999\n", new_york()), HasSubstr("outside the years"));
  EXPECT_THAT(time_error_of("time\n15:04\n"), HasSubstr("data.columns.date"));
  EXPECT_THAT(time_error_of("time\n1460574240\n"), HasSubstr("set data.time_zone"));
  EXPECT_THAT(time_error_of("time\n42473.5\n", new_york()), HasSubstr("serial date"));
  EXPECT_EQ(local_times_of("time\n0\n1460574240\n", new_york())[0], "1969-12-31T19:00:00");
  EXPECT_THROW(Zone("Mars/Olympus"), InputError);
  EXPECT_THROW(Zone("localtime"), InputError);
}

TEST(Zone, FollowsWinterAndBothClockChanges) {
  EXPECT_THAT(local_times_of("time\n1358272800\n1362898799\n1362898800\n1383458399\n1383458400\n",
                             new_york()),
              ElementsAre("2013-01-15T13:00:00", "2013-03-10T01:59:59", "2013-03-10T03:00:00",
                          "2013-11-03T01:59:59", "2013-11-03T01:00:00"));
  const auto moments = moments_of("time\n2013-03-10 02:30\n2013-11-03 01:30\n", new_york());
  EXPECT_EQ(moments[0]->utc, 1'362'900'600);
  EXPECT_EQ(moments[1]->utc, 1'383'456'600);
}

TEST(Zone, RemembersNothingThatChangesAnAnswer) {
  Random random(3);
  for (const char* name : {"America/New_York", "Australia/Lord_Howe", "Pacific/Apia", "UTC"}) {
    Zone zone(name);
    absl::TimeZone plain;
    ASSERT_TRUE(absl::LoadTimeZone(name, &plain));
    // Back and forth through 2011 and 2012, when Samoa skipped a day.
    for (std::int64_t time = 1'293'840'000; time < 1'356'998'400;
         time += static_cast<std::int64_t>(random.below(30'000)) - 12'000) {
      ASSERT_EQ(zone.local(time), time + plain.At(absl::FromUnixSeconds(time)).offset);
      ASSERT_EQ(zone.utc(time), absl::ToUnixSeconds(plain.At(absl::CivilSecond(1970) + time).pre));
    }
  }
}

TEST(Calendar, CountsDaysBefore1970Too) {
  EXPECT_EQ(format_time(-1), "1969-12-31T23:59:59");
  EXPECT_EQ(weekday_of(0), 3);
  EXPECT_EQ(weekday_of(-4), 6);
}

}  // namespace
}  // namespace gridwalk
