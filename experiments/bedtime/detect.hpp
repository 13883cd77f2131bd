#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "experiments/bedtime/events.hpp"
#include "experiments/bedtime/timeline.hpp"

namespace gridwalk::bedtime {

/// Two rests are one sleep if the gap between them is under scale / (|t - deepest| + offset)
/// minutes, where t is the middle of the gap.
struct DetectorSetting {
  /// From the day's border.
  Minute deepest = 900;
  double scale = 1'800;
  double offset = 60;
};

/// A sleep comes this near to `deepest`.
inline constexpr Minute reach = 3 * minutes_per_hour;

enum class Dropped : std::uint8_t { no, no_sleep, log_stops, away, irregular_power_off };

/// Empty for a night that was kept.
std::string_view reason_for(Dropped dropped);

struct Night {
  Dropped dropped = Dropped::no;
  Span asleep;
  /// When the log had shown all that this night's times rest on.
  Minute known_at = 0;
};

/// Where a day lies in its person's log.
struct DayFrame {
  /// On the local clock.
  Minute border = 0;
  /// The night must be over by then, so that it can serve the next day's prediction.
  Minute horizon = 0;
  /// No earlier rest, outage or waking can bear on this day, so searches start from these.
  std::uint32_t first_rest = 0;
  std::uint32_t first_outage = 0;
  std::uint32_t first_waking = 0;
};

/// BTP's detection (Niu et al., section 3.3) on one person's log. It does once what no setting
/// changes, so that a night then takes a few comparisons.
class Detector {
 public:
  Detector() = default;
  explicit Detector(const Sequences& sequences);

  const Clock& clock() const { return clock_; }

  DayFrame frame(std::int32_t date, const Schedule& schedule) const;
  Night detect(const DayFrame& day, const DetectorSetting& setting) const;
  /// NaN for a dropped night.
  Sleep times_of(const DayFrame& day, const Night& night) const;

 private:
  /// An alarm and its snoozes, of which a motion confirmed one.
  struct Waking {
    Minute first_ring = 0;
    Minute confirmed = 0;
  };

  void find_wakings(const Sequences& sequences);
  void find_habits();
  Span longest_sleep(const DayFrame& day, Minute deepest, const DetectorSetting& setting) const;
  Minute wake_by_alarm(const DayFrame& day, Span asleep) const;

  Clock clock_;
  /// The screen is off, at home, for over 30 minutes.
  Spans rests_;
  Spans away_;
  /// The phone is off for over 30 minutes; and for each, when it was known to be a habit, or never.
  Spans outages_;
  std::vector<Minute> habit_known_at_;
  std::vector<Waking> wakings_;
};

}  // namespace gridwalk::bedtime
