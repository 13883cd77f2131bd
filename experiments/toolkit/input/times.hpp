#pragma once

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
    // So do event logs of clock times, which mostly have the date of the row above.
    if (const int clock = usual_clock(row.text(time_)); clock >= 0 && has_last_date(row)) {
      const std::int64_t local = last_midnight_ + clock;
      return Moment{local, zone_ ? zone_->utc(local) : local};
    }
    return read_any(row);
  }

 private:
  static constexpr std::size_t clock_length = 8;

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
    const auto pair = [&](std::size_t place) {
      const auto tens = static_cast<unsigned char>(cell[place] - '0');
      const auto ones = static_cast<unsigned char>(cell[place + 1] - '0');
      return ones > 9 ? 99 : 10 * tens + ones;
    };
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

  std::optional<Moment> read_any(const RowCursor& row);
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
