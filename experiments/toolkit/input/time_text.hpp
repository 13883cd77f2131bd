#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace gridwalk {

enum class DateOrder { month_first, day_first };

/// A date as it is written.
struct WrittenDate {
  int year = 0;
  unsigned month = 0;
  unsigned day = 0;
  /// As in 4/12/2016: `month` is only the first number, and `day` the second.
  bool may_be_swapped = false;

  /// The order, if the date can only be read in one.
  std::optional<DateOrder> order_shown() const;
  /// Whether the two orders give two days.
  bool is_ambiguous() const { return may_be_swapped && month != day && !order_shown(); }
  /// Days since 1970-01-01, if the calendar has this date.
  std::optional<std::int64_t> days(DateOrder order) const;
};

/// A date, a time of day or both, as they are written.
struct WrittenTime {
  std::optional<WrittenDate> date;
  /// Seconds since midnight.
  std::optional<int> clock;
  int millisecond = 0;
  /// Seconds ahead of UTC.
  std::optional<int> offset;
};

/// Reads 2016-04-12, 2016/04/12, 20160412, 4/12/2016, 12.04.16, 12 Apr 2016 or April 12, 2016;
/// then 15:04, 15:04:05.678 or 3:04 PM; then Z, UTC, +02, +0200 or +02:00.
std::optional<WrittenTime> parse_time(std::string_view text);

/// Only the time of day and the offset.
std::optional<WrittenTime> parse_clock(std::string_view text);

/// Milliseconds since 1970, from seconds, milli-, micro- or nanoseconds: the size tells the unit.
std::optional<std::int64_t> parse_epoch(std::string_view text);

}  // namespace gridwalk
