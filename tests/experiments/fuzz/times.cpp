#include "experiments/toolkit/input/times.hpp"

#include "tests/experiments/fuzz/target.hpp"

namespace gridwalk::fuzz {
namespace {

/// A time a line.
std::vector<std::string> time_seeds() {
  return {"2016-04-13 15:04:05\n2016-04-13 15:04:06\n2016-04-14 00:00:00\n",
          "2024-03-31T02:30:00.678+02:00\n2024-10-27T01:30:00Z\n2024-10-27T01:31:00Z\n",
          "4/13/2016 3:04:00 PM\n4/13/2016 3:05:00 PM\n4/13/2016 12:05:00 AM\n",
          "13.04.16 15:04\n13.04.16 15:05\n01.05.16 24:00\n",
          "13 Apr 2016\nApril 13, 2016\n20160413\n2016-04-13\n2016-04-14\n",
          "1460559845\n1460559845678\n1460559845.5\n1.460559845e+09\n"};
}

bool accepts_times(std::string_view bytes) {
  static const DataOptions options{.zone = Zone("Europe/Paris")};
  std::string text = "time\tx\n";
  for (const char letter : bytes) {
    text += letter == '\n' ? "\t1\n" : std::string(1, letter);
  }
  const auto read = [](TimeReader& reader, const RowCursor& row) {
    try {
      return std::pair(true, reader.read(row));
    } catch (const InputError&) {
      return std::pair(false, std::optional<Moment>());
    }
  };
  try {
    const TextTable table("t.tsv", text, options);
    const TimeReader unused(table, 0);
    TimeReader times = unused;
    for (RowCursor row = table.rows(); row.next();) {
      TimeReader fresh = unused;
      const auto [is_read, moment] = read(times, row);
      require(std::pair(is_read, moment) == read(fresh, row), "the rows above change no time");
      if (!is_read) {
        return false;
      }
      if (moment) {
        const auto again = parse_time(format_time(moment->local));
        require(again && *again->date->days({}) * seconds_per_day + *again->clock == moment->local,
                "a time is read back as it is written");
        require(again->date->year >= earliest_year - 1 && again->date->year <= latest_year + 1 &&
                    std::abs(moment->local - moment->utc) < seconds_per_day,
                "a time lies within the limits");
      }
    }
    return true;
  } catch (const InputError&) {
    return false;
  }
}

const bool has_times = add_target("times", {time_seeds, accepts_times});

}  // namespace
}  // namespace gridwalk::fuzz
