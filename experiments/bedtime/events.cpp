#include "experiments/bedtime/events.hpp"

#include <algorithm>

namespace gridwalk::bedtime {
namespace {

constexpr std::int64_t milliseconds_per_minute = 60'000;

/// A bit for each Code.
using Codes = std::uint32_t;

constexpr Codes any_of(auto... codes) {
  return ((Codes{1} << static_cast<unsigned>(codes)) | ...);
}

/// Follows one state through the events.
class State {
 public:
  struct Switches {
    Codes begin = 0;
    Codes end = 0;
  };

  /// The `own` codes should take turns. The `implied` ones may repeat what is known.
  State(Spans& spans, Switches own, Switches implied)
      : spans_(spans), own_(own), implied_(implied) {}

  /// Takes all events of one instant. `sample` is the first minute that starts at or after it.
  void take(Codes codes, Minute sample) {
    const Codes own = codes & (own_.begin | own_.end);
    if ((own | (codes & (holds_ ? implied_.end : implied_.begin))) == 0) {
      return;
    }
    const Switches& switches = own != 0 ? own_ : implied_;
    const bool begins = (codes & switches.begin) != 0;
    if (begins == ((codes & switches.end) != 0)) {
      return;  // there and back within one tick of the log's clock
    }
    if (own != 0) {
      unpaired_ += own == last_own_ ? 1 : 0;
      last_own_ = own;
    }
    if (begins && !holds_) {
      // Most real uses of a phone fall between two samples. Such a break takes the next one.
      start_ = sample + (sample == end_ ? 1 : 0);
    } else if (!begins && holds_) {
      end_ = sample;
      append(spans_, {start_, end_});
    }
    holds_ = begins;
  }

  /// Gives the number of unpaired events.
  std::int64_t finish() {
    if (holds_) {
      append(spans_, {start_, never});
    }
    return unpaired_;
  }

 private:
  Spans& spans_;
  Switches own_;
  Switches implied_;
  bool holds_ = false;
  Minute start_ = 0;
  Minute end_ = never;
  Codes last_own_ = 0;
  std::int64_t unpaired_ = 0;
};

Minute minute_of(const Event& event) {
  return static_cast<Minute>(floor_divide(event.milliseconds, milliseconds_per_minute));
}

/// Somebody whose first day has an arrival before any leaving was out when the log began.
bool starts_away(const Events& events, const Schedule& schedule) {
  const auto date = [&](const Event& event) {
    return schedule.date_of(minute_of(event) + static_cast<Minute>(event.offset));
  };
  const auto first = std::ranges::find_if(events, [&](const Event& event) {
    return event.code == Code::arrive || event.code == Code::leave ||
           date(event) != date(events.front());
  });
  return first != events.end() && first->code == Code::arrive &&
         date(*first) == date(events.front());
}

}  // namespace

Sequences to_sequences(Events events, const Schedule& schedule, Irregularities& found) {
  using enum Code;
  const auto time = [](const Event& event) -> std::int64_t { return event.milliseconds; };
  if (!std::ranges::is_sorted(events, {}, time)) {
    std::ranges::stable_sort(events, {}, time);  // quick on nearly sorted rows
  }
  Sequences all;
  all.screen_off.reserve(events.size() / 2);
  State screen(all.screen_off, {any_of(screen_off), any_of(screen_on)},
               {any_of(lock, power_off), any_of(unlock)});
  State power(all.power_off, {any_of(power_off), any_of(power_on)}, {0, any_of(screen_on, unlock)});
  State away(all.away, {any_of(leave), any_of(arrive)}, {});
  State charging(all.charging, {}, {any_of(charge), any_of(unplug)});
  State darkness(all.dark, {}, {any_of(dark), any_of(light)});
  State sound(all.noise, {}, {any_of(noise), any_of(quiet)});
  if (starts_away(events, schedule)) {
    away.take(any_of(leave), minute_of(events.front()));
  }

  Minute next_border = 0;
  for (auto event = events.begin(); event != events.end();) {
    const Event first = *event;
    Codes codes = 0;
    for (; event != events.end() && time(*event) == time(first); ++event) {
      found.repeated += (codes & any_of(event->code)) != 0 ? 1 : 0;
      codes |= any_of(event->code);
    }
    const Minute minute = minute_of(first);
    const Minute sample = minute + (time(first) != minute * milliseconds_per_minute ? 1 : 0);
    const auto offset = static_cast<Minute>(first.offset);
    all.clock.observe(minute, offset);
    if (all.dates.empty() || minute + offset >= next_border) {
      all.dates.push_back(schedule.date_of(minute + offset));
      next_border = schedule.border_of(all.dates.back() + 1);
    }
    screen.take(codes, sample);
    power.take(codes, sample);
    if ((codes & any_of(motion)) != 0) {
      append(all.motion, {minute, minute + 1});
    }
    if ((codes & ~any_of(screen_on, screen_off, motion)) == 0) {
      continue;  // as for nearly all events
    }
    for (State* state : {&away, &charging, &darkness, &sound}) {
      state->take(codes, sample);
    }
    if ((codes & any_of(alarm)) != 0) {
      append(all.alarms, {minute, minute + 1});
    }
    if ((codes & any_of(interruption)) != 0) {
      append(all.interruptions, {minute, minute + 1});
    }
  }
  for (State* state : {&screen, &power, &away, &charging, &darkness, &sound}) {
    found.unpaired += state->finish();
  }
  return all;
}

}  // namespace gridwalk::bedtime
