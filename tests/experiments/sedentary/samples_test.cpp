#include "experiments/sedentary/samples.hpp"

#include <map>
#include <set>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "experiments/sedentary/logs.hpp"
#include "kernels/core/random.hpp"
#include "tests/support/input_files.hpp"

namespace gridwalk::sedentary {
namespace {

using Counts = std::map<std::pair<Minute, std::uint32_t>, std::uint32_t>;

Counts counts_in(const std::string& rows) {
  const DataOptions options{.zone = Zone("America/New_York")};
  SampleCounter counter;
  counter.read(TextTable("log.csv", "timestamp, activity\n" + rows, options), 1, read_activity);
  Counts counts;
  for (const Tally& tally : counter.finish(activity_names).tallies) {
    counts[{tally.minute, tally.code}] = tally.count;
  }
  return counts;
}

TEST(Samples, CountOnceInAnyOrderAndSpellingAcrossAClockChange) {
  constexpr std::int64_t clock_put_back = 1'383'458'400;
  Zone zone("America/New_York");
  Random random(1);
  std::set<std::tuple<std::int64_t, bool, std::uint32_t>> seen;
  Counts expected;
  std::string rows;
  for (int row = 0; row < 20'000; ++row) {
    const std::int64_t utc = clock_put_back - 4000 + row / 3 + random.below(200);
    const auto code = static_cast<std::uint32_t>(random.below(4));
    const bool is_fine = random.chance(0.05);
    rows +=
        fmt::format("{}{},{}{}", utc, is_fine ? ".5" : "",
                    random.chance(0.05) ? std::string(activity_names[code]) : std::to_string(code),
                    std::array{"\n", "\n\n", "\r\n", " \n", ",\n"}[random.below(5)]);
    if (seen.emplace(utc, is_fine, code).second) {
      ++expected[{minute_of(zone.local(utc)), code}];
    }
  }
  EXPECT_EQ(counts_in(rows), expected);
}

TEST(Samples, ABadRowAmongPlainOnesIsNamedByItsLine) {
  for (const std::string bad : {"1364356803,7", "1364356803,00x", "13643568x3,0", "1364356803"}) {
    const std::string rows = "1364356801,0\n\n1364356802,0\n" + bad + "\n1364356804,0\n";
    EXPECT_THAT(input_error_of([&] { counts_in(rows); }), ::testing::HasSubstr("line 5")) << bad;
  }
}

}  // namespace
}  // namespace gridwalk::sedentary
