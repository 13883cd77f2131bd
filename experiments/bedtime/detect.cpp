#include "experiments/bedtime/detect.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace gridwalk::bedtime {
namespace {

constexpr Minute longest_pause = 30;
constexpr Minute shortest_night = 3 * minutes_per_hour;
constexpr Minute longest_night = 14 * minutes_per_hour;

/// The screen stays lit no longer than this for a call or an alarm that nobody attends to.
constexpr Minute longest_unattended = 5;
/// A motion confirms an alarm that rang up to this long before.
constexpr Minute confirmation = 5;
constexpr Minute longest_snooze = 20;
/// The rules above look a little ahead, so a night's horizon lies this long before the prediction.
constexpr Minute look_ahead = 15;

/// A power-off is a habit if two others, this many days from it, begin this near on the clock.
constexpr Minute habit_days = 14;
constexpr Minute habit_spread = minutes_per_hour;

bool lasts_a_night(Span span) {
  return span.length() >= shortest_night && span.length() <= longest_night;
}

bool has_any(const Spans& marks, Span window) {
  return !overlapping(marks, window).empty();
}

/// Screen-off spans, joined across the short times for which the phone lit up by itself.
Spans untouched(const Sequences& sequences) {
  const Spans& off = sequences.screen_off;
  std::vector<bool> joins_last(off.size());
  for (const Spans* causes : {&sequences.interruptions, &sequences.alarms}) {
    for (const Span cause : *causes) {
      // What happens within one minute shows in the sample of the next.
      const auto before = std::ranges::lower_bound(off, cause.start, {}, &Span::end);
      if (off.end() - before < 2 || before->end > cause.end) {
        continue;
      }
      const Span lit{before->end, (before + 1)->start};
      if (lit.length() <= longest_unattended &&
          !has_any(sequences.motion, {lit.start - 1, lit.end})) {
        joins_last[before + 1 - off.begin()] = true;
      }
    }
  }
  Spans joined;
  joined.reserve(off.size());
  for (std::size_t index = 0; index < off.size(); ++index) {
    append(joined, {joins_last[index] ? off[index - 1].end : off[index].start, off[index].end});
  }
  return joined;
}

Spans longer_than_a_pause(Spans spans) {
  std::erase_if(spans, [](Span span) { return span.length() <= longest_pause; });
  return spans;
}

}  // namespace

std::string_view reason_for(Dropped dropped) {
  constexpr std::array<std::string_view, 5> reasons{"", "no screen-off period of 3 to 14 hours",
                                                    "the log stops before waking", "away from home",
                                                    "irregular power-off"};
  return reasons[static_cast<std::size_t>(dropped)];
}

Detector::Detector(const Sequences& sequences)
    : clock_(sequences.clock),
      rests_(
          longer_than_a_pause(without(longer_than_a_pause(untouched(sequences)), sequences.away))),
      away_(sequences.away),
      outages_(longer_than_a_pause(sequences.power_off)) {
  find_wakings(sequences);
  find_habits();
}

void Detector::find_wakings(const Sequences& sequences) {
  Minute first_ring = 0;
  Minute last_ring = -never;
  for (const Span ringing : sequences.alarms) {
    if (ringing.start - last_ring > longest_snooze) {
      first_ring = ringing.start;
    }
    last_ring = ringing.end - 1;
    if (has_any(sequences.motion, {last_ring, last_ring + confirmation + 1})) {
      // Reaching for the snooze button is a motion too, so the last such ring counts.
      if (wakings_.empty() || wakings_.back().first_ring != first_ring) {
        wakings_.push_back({first_ring, last_ring});
      }
      wakings_.back().confirmed = last_ring;
    }
  }
}

void Detector::find_habits() {
  for (const Span& outage : outages_) {
    Minute known_at = never;
    int alike = 0;
    const Minute days = habit_days * minutes_per_day;
    for (const Span& other : overlapping(outages_, {outage.start - days, outage.start + days})) {
      const Minute apart =
          std::abs(clock_.local(other.start) - clock_.local(outage.start)) % minutes_per_day;
      if (&other != &outage && lasts_a_night(outage) && lasts_a_night(other) &&
          std::min(apart, minutes_per_day - apart) <= habit_spread && ++alike == 2) {
        known_at = other.end;
        break;
      }
    }
    habit_known_at_.push_back(known_at);
  }
}

DayFrame Detector::frame(std::int32_t date, const Schedule& schedule) const {
  const Minute border = schedule.border_of(date);
  const Minute earliest_end = clock_.utc(border) - reach;
  const Minute earliest_start = earliest_end - longest_night;
  const auto first = [](const auto& items, Minute time, auto time_of) -> std::uint32_t {
    return std::ranges::lower_bound(items, time, {}, time_of) - items.begin();
  };
  return {.border = border,
          .horizon = clock_.utc(border + minutes_per_day + schedule.predict_at) - look_ahead,
          .first_rest = first(rests_, earliest_end, &Span::end),
          .first_outage = first(outages_, earliest_start, &Span::end),
          .first_waking = first(wakings_, earliest_start, &Waking::confirmed)};
}

Span Detector::longest_sleep(const DayFrame& day, Minute deepest,
                             const DetectorSetting& setting) const {
  const auto joins_next = [&](std::size_t rest) {
    if (rest + 1 == rests_.size() || rests_[rest + 1].end > day.horizon) {
      return false;
    }
    const Span gap{rests_[rest].end, rests_[rest + 1].start};
    const double distance = std::abs(gap.start - deepest + gap.length() / 2.0);
    return gap.length() * (distance + setting.offset) < setting.scale;
  };
  std::size_t rest = day.first_rest;
  while (rest < rests_.size() && rests_[rest].end < deepest - reach) {
    ++rest;
  }
  // A chain that starts further back is too long anyway.
  while (rest > 0 && rests_[rest - 1].end >= deepest - reach - minutes_per_day &&
         joins_next(rest - 1)) {
    --rest;
  }
  Span longest;
  for (; rest < rests_.size() && rests_[rest].start <= deepest + reach; ++rest) {
    const Minute start = rests_[rest].start;
    while (joins_next(rest)) {
      ++rest;
    }
    const Span chain{start, rests_[rest].end};
    if (lasts_a_night(chain) && chain.end <= day.horizon && chain.length() > longest.length()) {
      longest = chain;
    }
  }
  return longest;
}

Minute Detector::wake_by_alarm(const DayFrame& day, Span asleep) const {
  auto waking = wakings_.begin() + day.first_waking;
  while (waking != wakings_.end() && waking->confirmed < asleep.start + shortest_night) {
    ++waking;
  }
  const bool rang_in_sleep = waking != wakings_.end() && waking->first_ring <= asleep.end &&
                             waking->confirmed <= day.horizon;
  return rang_in_sleep ? waking->confirmed : asleep.end;
}

Night Detector::detect(const DayFrame& day, const DetectorSetting& setting) const {
  const Minute deepest = clock_.utc(day.border + setting.deepest);
  Span asleep = longest_sleep(day, deepest, setting);
  if (asleep.length() == 0) {
    // Somebody who only ever glances at the phone has their whole day joined up.
    asleep = longest_sleep(day, deepest, {.scale = 0});
  }
  const bool found = asleep.length() > 0;
  if (!found && has_any(away_, {deepest, deepest + 1})) {
    return {Dropped::away};
  }
  const Span night = found ? asleep : Span{deepest - reach, deepest + reach};
  const Span* longest = nullptr;
  for (const Span& outage : std::span(outages_).subspan(day.first_outage)) {
    if (outage.start >= night.end) {
      break;
    }
    if (outage.end > night.start && (longest == nullptr || outage.length() > longest->length())) {
      longest = &outage;
    }
  }
  if (longest != nullptr) {
    const Minute habit_known_at = habit_known_at_[longest - outages_.data()];
    if (habit_known_at == never || longest->end > day.horizon) {
      return {Dropped::irregular_power_off};
    }
    return {Dropped::no, *longest, std::max(day.horizon, habit_known_at)};
  }
  if (!found) {
    const auto last = overlapping(rests_, {day.horizon, day.horizon + 1});
    const bool silent = !last.empty() && last.front().start <= deepest + reach;
    return {silent ? Dropped::log_stops : Dropped::no_sleep};
  }
  return {Dropped::no, {asleep.start, wake_by_alarm(day, asleep)}, day.horizon};
}

Sleep Detector::times_of(const DayFrame& day, const Night& night) const {
  if (night.dropped != Dropped::no) {
    return {};
  }
  return {.bedtime = static_cast<double>(clock_.local(night.asleep.start) - day.border),
          .wake = static_cast<double>(clock_.local(night.asleep.end) - day.border),
          .duration = static_cast<double>(night.asleep.length())};
}

}  // namespace gridwalk::bedtime
