#include "experiments/activeness/grid.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>
#include <utility>

#include <fmt/ranges.h>

#include "engine/study/error.hpp"
#include "experiments/toolkit/input/cells.hpp"
#include "experiments/toolkit/input/times.hpp"
#include "kernels/core/parallel.hpp"

namespace gridwalk::activeness {
namespace {

constexpr std::int64_t longest_bridged_minutes = 30;
/// The grid takes memory for gaps too, so one stray date must not stretch it without bound.
constexpr std::int64_t longest_record_years = 10;

struct Axis {
  std::int64_t start = 0;
  std::int64_t step = 0;

  /// The slots of a reading. A total as long as a slot or longer snaps to the nearest borders.
  Stretch slots_of(const Reading& reading, Signal signal) const {
    const auto since = static_cast<std::size_t>(reading.utc - start);
    if (!is_total(signal) || reading.seconds < step) {
      return {since / step, 1};
    }
    const std::size_t first = (since + step / 2) / step;
    return {first, (since + reading.seconds + step / 2) / step - first};
  }
};

/// The slots that a signal's readings fall in; the rest are NaN.
std::vector<float> lay_out(const std::vector<Reading>& readings, Signal signal, Axis axis,
                           std::vector<bool>& settled) {
  std::vector<float> values(settled.size());
  std::vector<std::uint32_t> counts(settled.size());
  for (const Reading& reading : readings) {
    const Stretch slots = axis.slots_of(reading, signal);
    for (std::size_t slot = slots.first; slot < slots.end(); ++slot) {
      values[slot] += reading.value / slots.count;
      ++counts[slot];
    }
    std::fill_n(settled.begin() + slots.first, slots.count - 1, false);
  }
  for (std::size_t slot = 0; slot < values.size(); ++slot) {
    values[slot] = counts[slot] == 0 ? NAN : values[slot] / (is_total(signal) ? 1 : counts[slot]);
  }
  return values;
}

/// Interpolates over gaps of up to `longest` slots, and returns the slots filled.
std::size_t bridge_gaps(std::vector<float>& values, std::size_t longest,
                        std::vector<bool>& settled) {
  std::size_t filled = 0;
  std::size_t last = values.size();
  for (std::size_t slot = 0; slot < values.size(); ++slot) {
    if (std::isnan(values[slot])) {
      continue;
    }
    for (std::size_t gap = last + 1; gap < slot && slot - last <= longest + 1; ++gap, ++filled) {
      values[gap] = std::lerp(values[last], values[slot], 1.0F * (gap - last) / (slot - last));
      settled[gap] = false;
    }
    last = slot;
  }
  return filled;
}

std::vector<Stretch> runs_in(const Matrix<float>& values) {
  std::vector<Stretch> runs;
  for (std::size_t slot = 0; slot < values.rows(); ++slot) {
    if (std::ranges::none_of(values.row(slot), [](float value) { return std::isnan(value); })) {
      if (runs.empty() || runs.back().end() != slot) {
        runs.push_back({slot, 0});
      }
      ++runs.back().count;
    }
  }
  return runs;
}

/// Sets the person's start and clock, and returns the number of slots.
std::size_t set_times(Person& person, const Readings& readings) {
  const Reading& first = readings[std::ranges::min(person.signals, {}, [&](Signal signal) {
                           return readings[signal].front().utc;
                         })].front();
  const std::int64_t step = person.step_minutes * seconds_per_minute;
  person.start = floor_divide(first.utc + first.offset, step) * step - first.offset;
  person.offsets[0] = first.offset;
  std::size_t slots = 0;
  for (const Signal signal : person.signals) {
    std::int32_t offset = first.offset;
    for (const Reading& reading : readings[signal]) {
      const Stretch own = Axis{person.start, step}.slots_of(reading, signal);
      slots = std::max(slots, own.end());
      if (std::exchange(offset, reading.offset) != reading.offset) {
        person.offsets[own.first] = offset;
      }
    }
  }
  if (slots > person.slots_in_days(366 * longest_record_years)) {
    throw InputError(fmt::format(
        "the readings of participant {} run from {} to {}, and the limit is {} years; remove the "
        "rows with a stray date",
        quote(person.name), format_time(person.local_time(0)),
        format_time(person.local_time(slots - 1)), longest_record_years));
  }
  return slots;
}

/// Returns the number of values that were interpolated.
std::size_t fill_grid(Person& person, const Readings& readings, bool absent_steps_are_zero) {
  const std::size_t slots = set_times(person, readings);
  const Axis axis{person.start, person.step_minutes * seconds_per_minute};
  person.units = person.scaled = Matrix<float>(slots, person.signals.size());
  person.settled.assign(slots, true);
  std::size_t interpolated = 0;
  for (std::size_t column = 0; column < person.signals.size(); ++column) {
    const Signal signal = person.signals[column];
    std::vector<float> values = lay_out(readings[signal], signal, axis, person.settled);
    if (signal == steps && absent_steps_are_zero) {
      std::ranges::replace_if(values, [](float value) { return std::isnan(value); }, 0.0F);
    }
    interpolated +=
        bridge_gaps(values, longest_bridged_minutes / person.step_minutes, person.settled);
    const Scale scale(signal, person.step_minutes);
    for (std::size_t slot = 0; slot < slots; ++slot) {
      person.units(slot, column) = values[slot];
      person.scaled(slot, column) = scale.from_units(values[slot]);
    }
  }
  person.runs = runs_in(person.units);
  return interpolated;
}

/// That of the person's finest signal.
std::int64_t own_step_minutes(const Person& person, const Readings& readings) {
  std::int32_t finest = std::numeric_limits<std::int32_t>::max();
  for (const Signal signal : person.signals) {
    finest = std::min(finest, usual_seconds(readings[signal]));
  }
  return std::clamp<std::int64_t>(std::lround(finest / 60.0), 1, 1440);
}

/// Drops what lies within an hour at either end, if more than a day parts it from the rest. Days
/// count from the first reading, so one with a stray date would shift them all.
std::size_t drop_strays(std::vector<Reading>& readings) {
  const auto stray_count = [](auto&& ordered) -> std::ptrdiff_t {
    const auto is_gap = [](const Reading& one, const Reading& next) {
      return std::abs(next.utc - one.utc) > seconds_per_day + std::max(one.seconds, next.seconds);
    };
    const auto last = std::ranges::adjacent_find(ordered, is_gap);
    const std::ptrdiff_t count = last - ordered.begin() + 1;
    const bool is_stray = last != ordered.end() && 10 * count < std::ssize(ordered) &&
                          std::abs(last->utc - ordered.begin()->utc) < seconds_per_hour;
    return is_stray ? count : 0;
  };
  const std::size_t before = readings.size();
  for (std::size_t size = 0; std::exchange(size, readings.size()) != readings.size() &&
                             10 * readings.size() > 9 * before;) {
    readings.erase(readings.begin(), readings.begin() + stray_count(readings));
    readings.erase(readings.end() - stray_count(readings | std::views::reverse), readings.end());
  }
  return before - readings.size();
}

void drop_all_strays(RawCohort& raw) {
  std::size_t dropped = 0;
  for (Readings& readings : raw.people | std::views::values) {
    for (const Signal signal : all_signals) {
      dropped += drop_strays(readings[signal]);
    }
  }
  if (dropped > 0) {
    raw.notes.push_back(fmt::format(
        "Readings left out as strays, over a day before or after the rest: {}.", dropped));
  }
}

/// The people who have a signal that varies, as yet with no grid.
std::vector<Person> choose_signals(RawCohort& raw, const Options& data, ConstantSignals constants) {
  std::vector<Person> people;
  PerSignal<std::size_t> absent{};
  PerSignal<std::size_t> constant{};
  for (const auto& [name, readings] : raw.people) {
    Person person{.name = name};
    for (const Signal signal : all_signals) {
      const std::vector<Reading>& own = readings[signal];
      if (own.empty()) {
        absent[signal] += std::ranges::contains(data.texts("signals"), signal_names[signal]);
      } else if (constants == ConstantSignals::drop &&
                 std::ranges::adjacent_find(own, std::not_equal_to(), &Reading::value) ==
                     own.end()) {
        ++constant[signal];
      } else {
        person.signals.push_back(signal);
      }
    }
    if (!person.signals.empty()) {
      people.push_back(std::move(person));
    }
  }
  for (const Signal signal : all_signals) {
    if (absent[signal] + constant[signal] > 0) {
      raw.notes.push_back(fmt::format(
          "Of {} people, {} have no {} and {} have only one value of it; it is not forecast for "
          "them.",
          raw.people.size(), absent[signal], signal_names[signal], constant[signal]));
    }
  }
  return people;
}

}  // namespace

std::int64_t Person::local_time(std::size_t slot) const {
  return start + static_cast<std::int64_t>(slot) * step_minutes * seconds_per_minute +
         std::prev(offsets.upper_bound(slot))->second;
}

std::int64_t Person::second_of_day(std::size_t slot) const {
  const std::int64_t time = local_time(slot);
  return time - floor_divide(time, seconds_per_day) * seconds_per_day;
}

Cohort put_on_grid(RawCohort raw, const Options& data, int threads, ConstantSignals constants) {
  // A stored model goes on from the latest readings, however few.
  if (constants == ConstantSignals::drop) {
    drop_all_strays(raw);
  }
  Cohort cohort{.people = choose_signals(raw, data, constants), .notes = std::move(raw.notes)};
  if (cohort.people.empty()) {
    throw InputError(fmt::format("{}: nobody has readings of {} that vary over time",
                                 fmt::join(data.texts("path"), ", "),
                                 fmt::join(data.texts("signals"), " or ")));
  }
  for (const Person& person : cohort.people) {
    cohort.step_minutes =
        data.has("step_minutes")
            ? data.integer("step_minutes")
            : std::max(cohort.step_minutes, own_step_minutes(person, raw.people.at(person.name)));
  }
  std::vector<std::size_t> interpolated(cohort.people.size());
  parallel_for(cohort.people.size(), threads, [&](std::size_t index) {
    Person& person = cohort.people[index];
    person.step_minutes = cohort.step_minutes;
    interpolated[index] =
        fill_grid(person, std::exchange(raw.people.at(person.name), {}),
                  data.text("absent_steps") == "zero" || raw.exported.contains(person.name));
  });

  std::size_t slots = 0;
  std::size_t whole = 0;
  std::size_t filled = 0;
  for (std::size_t index = 0; index < cohort.people.size(); ++index) {
    slots += cohort.people[index].slots();
    filled += interpolated[index];
    for (const Stretch run : cohort.people[index].runs) {
      whole += run.count;
    }
  }
  cohort.notes.push_back(fmt::format(
      "People: {}. Slots of {} minutes: {}, of which {} lie in gaps that no window crosses. Values "
      "interpolated over gaps of up to {} minutes: {}.",
      cohort.people.size(), cohort.step_minutes, slots, slots - whole, longest_bridged_minutes,
      filled));
  return cohort;
}

}  // namespace gridwalk::activeness
