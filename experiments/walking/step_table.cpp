#include "experiments/walking/step_table.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "experiments/toolkit/input/dictionary.hpp"
#include "experiments/toolkit/input/participants.hpp"
#include "experiments/toolkit/input/times.hpp"
#include "kernels/core/parallel.hpp"

namespace gridwalk::walking {
namespace {

/// Beyond any sprinter.
constexpr int most_steps_per_minute = 400;

/// The steps of one cell, at its place within the minute.
struct Count : StepMinute {
  std::int32_t millisecond = 0;
};

auto time_of(const StepMinute& minute) {
  return std::tuple(minute.utc, minute.local, 0);
}

auto time_of(const Count& count) {
  return std::tuple(count.utc, count.local, count.millisecond);
}

/// Of several counts for one time the largest stands, so the order of rows and files plays no part.
template <class Timed>
void keep_once(std::vector<Timed>& all, Tally& tally) {
  const auto time = [](const Timed& timed) { return time_of(timed); };
  if (!std::ranges::is_sorted(all, {}, time)) {
    std::ranges::sort(all, {}, time);
  }
  std::size_t kept = 0;
  for (const Timed& timed : all) {
    if (kept == 0 || time(all[kept - 1]) != time(timed)) {
      all[kept++] = timed;
      continue;
    }
    float& steps = all[kept - 1].steps;
    ++tally.repeats;
    tally.conflicts += steps != timed.steps ? 1 : 0;
    steps = std::max(steps, timed.steps);
  }
  all.resize(kept);
}

/// The counts must be in order of time.
std::vector<StepMinute> add_up(const std::vector<Count>& counts) {
  std::vector<StepMinute> minutes;
  minutes.reserve(counts.size());
  for (const StepMinute& count : counts) {
    if (!minutes.empty() && time_of(minutes.back()) == time_of(count)) {
      minutes.back().steps += count.steps;
    } else {
      minutes.push_back(count);
    }
  }
  return minutes;
}

/// The column for each minute from a row's time on: one, or sixty in Fitabase's wide export.
std::vector<std::size_t> step_columns(const TextTable& table) {
  if (!table.find("Steps00")) {
    return {table.column(steps_role)};
  }
  std::vector<std::size_t> columns;
  columns.reserve(minutes_per_hour);
  for (int minute = 0; minute < minutes_per_hour; ++minute) {
    columns.push_back(table.column(fmt::format("Steps{:02}", minute), "Fitabase's wide layout"));
  }
  return columns;
}

TimeReader time_reader(const TextTable& table) {
  TimeReader times(table);
  // Fitabase puts the month first. A 24-hour clock shows that a spreadsheet has respelled it.
  RowCursor first = table.rows();
  const std::string_view cell = first.next() ? first.text(times.time_column()) : "";
  if (table.names()[times.time_column()].starts_with("Activity") &&
      (cell.ends_with('M') || !cell.contains(':'))) {
    times.presume(DateOrder::month_first);
  }
  return times;
}

/// The signs that rows are totals over more than a minute. A gap alone is none, since minutes
/// without steps may be absent.
struct Coarseness {
  /// The greatest common divisor of the gaps between a person's rows, in minutes.
  std::int64_t spacing = 0;
  std::size_t gaps = 0;
  std::size_t counts = 0;
  std::size_t impossible_counts = 0;

  void add_gap(std::int64_t minutes) {
    if (spacing != 1 && minutes != 0) {
      spacing = std::gcd(spacing, minutes);
      ++gaps;
    }
  }

  void add(const Coarseness& other) {
    spacing = std::gcd(spacing, other.spacing);
    gaps += other.gaps;
    counts += other.counts;
    impossible_counts += other.impossible_counts;
  }

  /// Empty if the rows may be minutes.
  std::string cause() const {
    // A few scattered minutes can fall on a grid by chance.
    constexpr double least_odds = 10'000;
    if (spacing > 1 && std::pow(spacing, gaps) > least_odds) {
      if (spacing % minutes_per_day == 0) {
        return "its rows are daily totals";
      }
      return spacing % minutes_per_hour == 0
                 ? "its rows are hourly totals"
                 : fmt::format("its rows are totals over {} minutes", spacing);
    }
    if (4 * impossible_counts > counts) {
      return fmt::format("its rows are totals, since {} of its {} counts exceed {} steps",
                         impossible_counts, counts, most_steps_per_minute);
    }
    return {};
  }
};

/// What one thread read.
struct Part {
  struct Log {
    std::vector<Count> counts;
    std::optional<std::int32_t> last_minute;
  };

  Dictionary people;
  Dictionary devices;
  /// By person, and then by device.
  std::vector<std::map<std::uint32_t, Log>> logs;
  Tally tally;
  Coarseness coarseness;
};

Count start_of(Moment moment, std::optional<Zone>& zone) {
  if (zone) {
    moment.local = zone->local(moment.utc);  // which moves a time that a clock change skipped
  }
  const std::int64_t local = floor_divide(moment.local, seconds_per_minute);
  const std::int64_t second = moment.local - local * seconds_per_minute;
  return {{.utc = static_cast<std::int32_t>(floor_divide(moment.utc, seconds_per_minute)),
           .local = static_cast<std::int32_t>(local)},
          static_cast<std::int32_t>(second * 1'000 + moment.millisecond)};
}

Part read_part(RowCursor row, const std::vector<std::size_t>& columns,
               const ParticipantReader& participants, std::optional<std::size_t> device,
               TimeReader times, std::optional<Zone> zone) {
  Part part;
  while (row.next()) {
    ++part.tally.rows;
    const std::optional<Moment> moment = times.read(row);
    if (!moment) {
      ++part.tally.rows_without_time;
      continue;
    }
    const std::uint32_t person = participants.code(row, part.people);
    part.logs.resize(part.people.size());
    Part::Log& log = part.logs[person][device ? part.devices.code(row.text(*device)) : 0];
    Count count = start_of(*moment, zone);
    part.coarseness.add_gap(count.local - log.last_minute.value_or(count.local));
    log.last_minute = count.local;
    for (const std::size_t column : columns) {
      const double steps = row.number(column);
      if (steps > 0) {
        count.steps = static_cast<float>(steps);
        log.counts.push_back(count);
        ++part.coarseness.counts;
        part.coarseness.impossible_counts += steps > most_steps_per_minute ? 1 : 0;
      } else if (steps < 0) {
        row.fail(column, fmt::format("{} is a negative count of steps; leave an unknown one empty",
                                     quote(row.text(column))));
      } else if (std::isnan(steps)) {
        ++part.tally.missing_counts;
      }
      ++count.utc;
      ++count.local;
    }
  }
  return part;
}

}  // namespace

Tally& Tally::operator+=(const Tally& other) {
  rows += other.rows;
  rows_without_time += other.rows_without_time;
  missing_counts += other.missing_counts;
  repeats += other.repeats;
  conflicts += other.conflicts;
  return *this;
}

StepTable read_step_table(const TextTable& table, int threads) {
  const std::vector<std::size_t> columns = step_columns(table);
  const ParticipantReader participants(table);
  const auto device = table.find(device_role);
  const TimeReader times = time_reader(table);
  const std::vector<RowCursor> cursors = table.parts();
  std::vector<Part> parts(cursors.size());
  parallel_for(parts.size(), threads, [&](std::size_t index) {
    parts[index] =
        read_part(cursors[index], columns, participants, device, times, table.options().zone);
  });

  StepTable steps;
  Coarseness coarseness;
  std::map<std::pair<std::string, std::string>, std::vector<Count>> by_person_and_device;
  for (Part& part : parts) {
    steps.tally += part.tally;
    coarseness.add(part.coarseness);
    for (std::size_t person = 0; person < part.logs.size(); ++person) {
      for (const auto& [code, log] : std::exchange(part.logs[person], {})) {
        std::vector<Count>& counts = by_person_and_device[{
            part.people.names()[person], device ? part.devices.names()[code] : ""}];
        counts.insert(counts.end(), log.counts.begin(), log.counts.end());
      }
    }
  }
  if (const std::string cause = coarseness.cause(); columns.size() == 1 && !cause.empty()) {
    throw UnfitTable(fmt::format("{}: {}, and finding walks takes the steps of each minute",
                                 table.path().string(), cause));
  }
  // Devices stay apart here, so that `join_minutes` keeps the larger count of a minute.
  for (auto& [key, counts] : by_person_and_device) {
    keep_once(counts, steps.tally);
    const std::vector<StepMinute> more = add_up(std::exchange(counts, {}));
    std::vector<StepMinute>& minutes = steps.minutes[key.first];
    minutes.insert(minutes.end(), more.begin(), more.end());
  }
  return steps;
}

std::vector<StepMinute> spread_over_minutes(const std::vector<Measurement>& totals) {
  std::vector<Count> shares;
  for (const Measurement& total : totals) {
    const std::int64_t end = total.utc + total.seconds;
    for (std::int64_t from = total.utc; total.value > 0 && from < end;) {
      const std::int64_t minute = floor_divide(from, seconds_per_minute);
      const std::int64_t to = std::min(end, (minute + 1) * seconds_per_minute);
      shares.push_back(
          {{.utc = static_cast<std::int32_t>(minute),
            .local = static_cast<std::int32_t>(minute + total.offset / seconds_per_minute),
            .steps = static_cast<float>(1.0 * total.value * (to - from) / total.seconds)}});
      from = to;
    }
  }
  if (!std::ranges::is_sorted(shares, {}, &Count::utc)) {
    std::ranges::stable_sort(shares, {}, &Count::utc);
  }
  return add_up(shares);
}

void join_minutes(std::vector<StepMinute>& minutes, Tally& tally) {
  keep_once(minutes, tally);
}

}  // namespace gridwalk::walking
