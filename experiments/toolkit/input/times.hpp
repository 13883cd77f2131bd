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

  /// Nothing if the cell is missing. A date alone is its midnight.
  std::optional<Moment> read(const RowCursor& row) {
    // Sensor logs run to millions of epoch seconds, for which a call costs more than the work.
    if (const std::int64_t utc = usual_epoch(row.text(time_)); utc >= least_sure_epoch && zone_) {
      return Moment{zone_->local(utc), utc};
    }
    return read_any(row);
  }

 private:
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
};

}  // namespace gridwalk
