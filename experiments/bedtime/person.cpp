#include "experiments/bedtime/person.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace gridwalk::bedtime {
namespace {

/// Each start and end of a span flips all the bits after it.
void sample_screen(const Spans& screen_off, Minute now, std::span<std::uint64_t> words) {
  const Span window{now - minutes_per_day, now};
  for (const Span span : overlapping(screen_off, window)) {
    const auto [start, end] = span.within(window);
    for (const unsigned bit : {now - start, now - end}) {
      words[bit / 64] ^= std::uint64_t{1} << (bit % 64);
    }
  }
  std::uint64_t carry = 0;
  for (std::uint64_t& word : words) {
    for (unsigned shift = 1; shift < 64; shift *= 2) {
      word ^= word << shift;
    }
    word ^= carry;
    carry = -(word >> 63U);
  }
}

void measure_stretches(const Sequences& sequences, Minute deepest, std::vector<Day>& days) {
  const Spans still = gaps_between(sequences.motion);
  const Spans silent = gaps_between(sequences.noise);
  const std::array<const Spans*, bes_inputs.size()> states{
      &sequences.dark, &sequences.screen_off, &sequences.power_off, &sequences.charging, &still,
      &silent};
  for (Day& day : days) {
    const Span whole{sequences.clock.utc(day.frame.border),
                     sequences.clock.utc(day.frame.border + minutes_per_day)};
    const Minute middle = sequences.clock.utc(day.frame.border + deepest);
    for (std::size_t state = 0; state < states.size(); ++state) {
      for (const Span span : overlapping(*states[state], {middle - reach, middle + reach})) {
        const auto length = static_cast<std::int16_t>(span.within(whole).length());
        day.stretches[state] = std::max(day.stretches[state], length);
      }
    }
  }
}

/// A night joins the history only once the log has shown all that it rests on. That is how no
/// prediction sees its own night or a later one.
void write_history(Person& person, const Schedule& schedule) {
  std::vector<std::pair<Minute, std::size_t>> kept;
  for (std::size_t index = 0; index < person.days.size(); ++index) {
    if (const Night& night = person.days[index].night; night.dropped == Dropped::no) {
      kept.emplace_back(night.known_at, index);
    }
  }
  std::ranges::sort(kept);
  person.history_screens = BitRows(kept.size(), screen_words);
  for (const auto& [known_at, index] : kept) {
    person.history_screens.set(person.history.size(),
                               std::span(person.screens).subspan(index * screen_words));
    person.history.push_back(person.detected(person.days[index]));
  }
  std::uint32_t known = 0;
  for (Day& day : person.days) {
    const Minute now = person.detector.clock().utc(day.frame.border + schedule.predict_at);
    while (known < kept.size() && kept[known].first <= now) {
      ++known;
    }
    day.known_nights = known;
  }
}

}  // namespace

Person make_person(std::string name, const Sequences& sequences, const Schedule& schedule,
                   const DetectorSetting& setting) {
  Person person{.name = std::move(name), .detector = Detector(sequences)};
  person.days.reserve(sequences.dates.size());
  person.screens.resize(sequences.dates.size() * screen_words);
  for (const std::int32_t date : sequences.dates) {
    const DayFrame frame = person.detector.frame(date, schedule);
    sample_screen(
        sequences.screen_off, sequences.clock.utc(frame.border + schedule.predict_at),
        std::span(person.screens).subspan(person.days.size() * screen_words, screen_words));
    person.days.push_back({date, frame, person.detector.detect(frame, setting)});
  }
  measure_stretches(sequences, setting.deepest, person.days);
  write_history(person, schedule);
  return person;
}

}  // namespace gridwalk::bedtime
