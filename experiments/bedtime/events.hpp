#pragma once

#include <cstdint>
#include <vector>

#include "experiments/bedtime/timeline.hpp"
#include "experiments/toolkit/input/times.hpp"

namespace gridwalk::bedtime {

enum class Code : std::uint8_t {
  screen_on,
  screen_off,
  unlock,
  lock,
  power_on,
  power_off,
  arrive,
  leave,
  motion,
  alarm,
  interruption,
  charge,
  unplug,
  dark,
  light,
  noise,
  quiet
};

/// One row of a log. Logs run to millions of them, so it is eight bytes.
struct Event {
  /// Since 1970 in UTC.
  std::int64_t milliseconds : 45;
  /// Minutes that the local clock is ahead.
  std::int64_t offset : 11;
  Code code : 8;

  static Event at(const Moment& moment, Code code) {
    return {moment.utc * 1'000 + moment.millisecond,
            (moment.local - moment.utc) / seconds_per_minute, code};
  }
};

using Events = std::vector<Event>;

/// What was wrong with the events of a log.
struct Irregularities {
  /// Earlier than the same person's row above.
  std::int64_t unsorted = 0;
  /// The same code at the same instant.
  std::int64_t repeated = 0;
  /// An "off" after an "off", and the like.
  std::int64_t unpaired = 0;
  /// With no time or no code.
  std::int64_t incomplete = 0;

  Irregularities& operator+=(const Irregularities& more) {
    unsorted += more.unsorted;
    repeated += more.repeated;
    unpaired += more.unpaired;
    incomplete += more.incomplete;
    return *this;
  }
};

/// The paper's sequences of minutes, as the spans in which each holds. A state is sampled at the
/// start of each minute; a motion, an alarm or an interruption marks the minute that it falls in.
struct Sequences {
  Spans screen_off;
  Spans power_off;
  Spans away;
  Spans motion;
  Spans alarms;
  Spans interruptions;
  /// These three serve BES alone.
  Spans charging;
  Spans dark;
  Spans noise;

  Clock clock;
  /// The days that have an event, in order.
  std::vector<std::int32_t> dates;
};

/// The result does not depend on the order of the events.
Sequences to_sequences(Events events, const Schedule& schedule, Irregularities& found);

}  // namespace gridwalk::bedtime
