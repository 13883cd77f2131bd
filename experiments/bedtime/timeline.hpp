#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace gridwalk::bedtime {

/// Minutes since 1970 in UTC, so that lengths are true when the clock changes. A name says so
/// where they are on the local clock instead.
using Minute = std::int32_t;

inline constexpr Minute minutes_per_hour = 60;
inline constexpr Minute minutes_per_day = 1'440;
/// The end of what had not ended when the log did.
inline constexpr Minute never = 1'000'000'000;

/// Without its end.
struct Span {
  Minute start = 0;
  Minute end = 0;

  Minute length() const { return end - start; }
  Span within(Span window) const {
    return {std::max(start, window.start), std::min(end, window.end)};
  }
  auto operator<=>(const Span&) const = default;
};

/// In order, and apart from each other.
using Spans = std::vector<Span>;

/// Adds a span that starts no earlier than the last; those that touch become one.
inline void append(Spans& spans, Span span) {
  if (!spans.empty() && span.start <= spans.back().end) {
    spans.back().end = std::max(spans.back().end, span.end);
  } else if (span.length() > 0) {
    spans.push_back(span);
  }
}

Spans without(const Spans& spans, const Spans& holes);
Spans gaps_between(const Spans& spans);
std::span<const Span> overlapping(const Spans& spans, Span window);

/// One person's local clock, as their log shows it.
class Clock {
 public:
  /// Times must come in order. A change is placed halfway between the two that show it.
  void observe(Minute time, Minute offset) {
    if (offsets_.empty() || offset != offsets_.back()) {
      if (!offsets_.empty()) {
        changes_.push_back(last_seen_ + (time - last_seen_ + 1) / 2);
      }
      offsets_.push_back(offset);
    }
    last_seen_ = time;
  }

  /// Minutes ahead of UTC.
  Minute offset_at(Minute time) const {
    return offsets_[std::ranges::upper_bound(changes_, time) - changes_.begin()];
  }
  Minute local(Minute time) const { return time + offset_at(time); }
  Minute utc(Minute local) const { return local - offset_at(local - offset_at(local)); }

 private:
  std::vector<Minute> changes_;
  std::vector<Minute> offsets_;
  Minute last_seen_ = 0;
};

/// The times of a night, in minutes from its day's border on the local clock. So times just before
/// and after midnight average to midnight. What is not known is NaN.
struct Sleep {
  double bedtime = std::numeric_limits<double>::quiet_NaN();
  double wake = std::numeric_limits<double>::quiet_NaN();
  double duration = std::numeric_limits<double>::quiet_NaN();
};

/// What stands in for a night where a method gives none: 23:00 to 07:00 under a border at noon.
inline constexpr Sleep plain_guess{660, 1'140, 480};

/// How days are cut.
struct Schedule {
  /// From midnight.
  Minute border = 720;
  /// When the coming night is predicted, from the border.
  Minute predict_at = 360;

  /// Both in days since 1970 and minutes on the local clock.
  Minute border_of(std::int32_t date) const { return date * minutes_per_day + border; }
  std::int32_t date_of(Minute local) const;
};

}  // namespace gridwalk::bedtime
