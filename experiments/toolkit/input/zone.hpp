#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>

namespace gridwalk {

inline constexpr std::int64_t seconds_per_minute = 60;
inline constexpr std::int64_t seconds_per_hour = 3'600;
inline constexpr std::int64_t seconds_per_day = 86'400;

/// Rounds down, for times before 1970 too.
constexpr std::int64_t floor_divide(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

/// From 0 for Monday, of a day counted from 1970-01-01.
constexpr int weekday_of(std::int64_t day) {
  return static_cast<int>(day + 3 - 7 * floor_divide(day + 3, 7));
}

/// A time zone's clock. It remembers the days around the last time asked, so each thread needs
/// its own copy, which is cheap.
class Zone {
 public:
  /// By IANA name, such as "Europe/Paris". Throws InputError if there is none.
  explicit Zone(const std::string& name);

  /// What the clock shows at an instant. Both are in seconds since 1970.
  std::int64_t local(std::int64_t utc) {
    return utc + (is_steady(utc) ? *steady_offset_ : offset_at(utc));
  }

  /// When the clock shows `local`. A time that a clock change repeats or skips is read by the
  /// offset before the change.
  std::int64_t utc(std::int64_t local) {
    return is_steady(local) ? local - *steady_offset_ : utc_near_change(local);
  }

 private:
  struct Rules;

  bool is_steady(std::int64_t time) {
    if (time < day_start_ || time >= day_start_ + seconds_per_day) {
      move_to(time);
    }
    return steady_offset_.has_value();
  }
  void move_to(std::int64_t time);
  std::int64_t offset_at(std::int64_t utc) const;
  std::int64_t utc_near_change(std::int64_t local) const;

  std::shared_ptr<const Rules> rules_;
  std::int64_t day_start_ = std::numeric_limits<std::int64_t>::min();
  /// Set if the offset is the same from a day before that day until a day after it.
  std::optional<std::int64_t> steady_offset_;
};

}  // namespace gridwalk
