#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "experiments/toolkit/input/table.hpp"
#include "experiments/toolkit/input/time_text.hpp"
#include "experiments/toolkit/input/zone.hpp"

namespace gridwalk {

inline constexpr int earliest_year = 1900;
inline constexpr int latest_year = 2199;
/// A smaller number, before March 1973, is more likely a count or a spreadsheet's serial date.
inline constexpr std::int64_t least_sure_epoch = 100'000'000;

struct Moment {
  /// What the participant's clock showed, in seconds since 1970-01-01 00:00 on that clock.
  std::int64_t local = 0;
  /// Seconds since 1970 in UTC. The same as `local` where neither the cell nor a zone tells it.
  std::int64_t utc = 0;
  int millisecond = 0;

  bool operator==(const Moment&) const = default;
};

/// Seconds since 1970 as 2016-04-12T15:04:05.
std::string format_time(std::int64_t seconds);

/// Reads the times of a table. A time with no offset is local as it stands. One with an offset
/// moves to `data.time_zone` if that is set. An epoch time needs that zone.
/// Make one for a table, and copy it for each thread.
class TimeReader {
 public:
  /// By the roles `time` and `date`, of which one must be there.
  explicit TimeReader(const TextTable& table);
  /// `date` is consulted where `time` holds only a time of day.
  TimeReader(const TextTable& table, std::size_t time, std::optional<std::size_t> date = {});

  std::size_t time_column() const { return time_; }
  std::optional<std::size_t> date_column() const { return date_; }

  /// For a format whose order is known: it holds unless the spec or the file gave one.
  void presume(DateOrder order) { order_ = order_.value_or(order); }
  /// Likewise for a zone.
  void presume(const Zone& zone) { zone_ = zone_.value_or(zone); }

  /// Nothing if the cell is missing. A date alone is its midnight.
  std::optional<Moment> read(const RowCursor& row) {
    // Sensor logs run to millions of epoch seconds, for which a call costs more than the work.
    if (const std::int64_t utc = usual_epoch(row.text(time_)); utc >= least_sure_epoch && zone_) {
      return Moment{zone_->local(utc), utc};
    }
    // So do logs of clock times, which are mostly in ISO's form or have the date of the row above.
    const std::string_view cell = row.text(time_);
    const std::int64_t midnight = iso_midnight(cell);
    if (midnight != no_date && cell.size() == iso_date_length) {
      return at_local(midnight);
    }
    if (const int clock = usual_clock(cell); clock >= 0) {
      if (midnight != no_date && cell.size() == iso_date_length + 1 + clock_length) {
        return at_local(midnight + clock);
      }
      if (has_last_date(row)) {
        return at_local(last_midnight_ + clock);
      }
    }
    return read_any(row, midnight);
  }

 private:
  static constexpr std::size_t clock_length = 8;
  static constexpr std::size_t iso_date_length = 10;
  static constexpr std::int64_t no_date = -1;

  /// Above 99 unless both are digits.
  static unsigned two_digits(std::string_view cell, std::size_t place) {
    const auto tens = static_cast<unsigned char>(cell[place] - '0');
    const auto ones = static_cast<unsigned char>(cell[place + 1] - '0');
    return ones > 9 ? 100 : 10 * tens + ones;
  }

  /// Of a cell that is a sound yyyy-mm-dd, or starts with one and then a space or T.
  static std::int64_t iso_midnight(std::string_view cell) {
    if (cell.size() < iso_date_length || cell[4] != '-' || cell[7] != '-' ||
        (cell.size() > iso_date_length && cell[iso_date_length] != ' ' &&
         cell[iso_date_length] != 'T')) {
      return no_date;
    }
    const int year = 100 * two_digits(cell, 0) + two_digits(cell, 2);
    const unsigned month = two_digits(cell, 5);
    const unsigned day = two_digits(cell, 8);
    const auto date = std::chrono::year(year) / std::min(month, 99U) / std::min(day, 99U);
    if (two_digits(cell, 2) > 99 || year < earliest_year || year > latest_year || !date.ok()) {
      return no_date;
    }
    return std::chrono::sys_days(date).time_since_epoch().count() * seconds_per_day;
  }

  Moment at_local(std::int64_t local) { return {local, zone_ ? zone_->utc(local) : local}; }

  /// Ten digits of a time before the year 2191, or else 0.
  static std::int64_t usual_epoch(std::string_view cell) {
    constexpr std::size_t length = 10;
    if (cell.size() != length || cell[0] > '6') {
      return 0;
    }
    std::int64_t seconds = 0;
    for (std::size_t place = 0; place < length; ++place) {
      const auto digit = static_cast<unsigned char>(cell[place] - '0');
      if (digit > 9) {
        return 0;
      }
      seconds = 10 * seconds + digit;
    }
    return seconds;
  }

  /// Seconds since midnight of a cell that ends in hh:mm:ss, or else -1.
  static int usual_clock(std::string_view cell) {
    if (cell.size() < clock_length) {
      return -1;
    }
    cell.remove_prefix(cell.size() - clock_length);
    const auto pair = [&](std::size_t place) { return static_cast<int>(two_digits(cell, place)); };
    const bool valid =
        cell[2] == ':' && cell[5] == ':' && pair(0) < 24 && pair(3) < 60 && pair(6) < 60;
    return valid ? (pair(0) * 60 + pair(3)) * 60 + pair(6) : -1;
  }

  /// What stands before a usual clock time, or else in the column of dates.
  std::string_view date_text(const RowCursor& row) const {
    const std::string_view cell = row.text(time_);
    return cell.size() == clock_length && date_ ? row.text(*date_)
                                                : cell.substr(0, cell.size() - clock_length);
  }
  bool has_last_date(const RowCursor& row) const {
    return row.text(time_).size() == last_length_ && date_text(row) == last_date_;
  }

  std::optional<Moment> read_any(const RowCursor& row, std::int64_t midnight);
  Moment on_day(std::int64_t midnight, const WrittenTime& time);
  void survey(const TextTable& table);
  Moment from_epoch(const RowCursor& row, std::int64_t milliseconds);
  std::optional<Moment> from_text(const RowCursor& row);
  std::int64_t days(const RowCursor& row, std::size_t column, const WrittenDate& date) const;

  std::size_t time_;
  std::optional<std::size_t> date_;
  std::optional<Zone> zone_;
  std::optional<DateOrder> order_;
  /// The line that showed the order, or 0 if the spec gave it.
  std::size_t order_line_ = 0;
  /// Some cell is surely a time, so a small number is a stray one of 1970.
  bool holds_times_ = false;
  /// Of the last row that had a usual clock time: the length of that cell, and the row's date.
  std::size_t last_length_ = 0;
  std::string last_date_;
  std::int64_t last_midnight_ = 0;
};

}  // namespace gridwalk
