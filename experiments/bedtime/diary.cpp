#include "experiments/bedtime/diary.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>

#include <fmt/format.h>

#include "experiments/bedtime/logs.hpp"
#include "experiments/toolkit/input/participants.hpp"
#include "kernels/core/parallel.hpp"

namespace gridwalk::bedtime {
namespace {

constexpr std::size_t part_bytes = std::size_t{1} << 16U;
constexpr double hours_per_day = 24;
constexpr Minute longest_nap = 4 * minutes_per_hour;
constexpr Minute longest_entry = 20 * minutes_per_hour;

struct Entry {
  std::int32_t date = 0;
  Sleep sleep;
};

/// A column of bedtimes or wake times, each with its date or as a time of day alone.
class TimeColumn {
 public:
  struct Cell {
    /// On the local clock, since 1970 or else since midnight.
    double minutes = 0;
    bool dated = false;
  };

  TimeColumn(const TextTable& table, const Role& role)
      : column_(table.column(role)), times_(table, column_) {}

  std::size_t column() const { return column_; }

  std::optional<Cell> read(const RowCursor& row) {
    const bool starts_with_clock = row.text(column_).find(':') <= 2;
    if (const auto written = starts_with_clock ? parse_time(row.text(column_)) : std::nullopt) {
      return Cell{written->clock.value_or(0) / 60.0, false};
    }
    const auto moment = times_.read(row);
    return moment ? std::optional(Cell{moment->local / 60.0, true}) : std::nullopt;
  }

 private:
  std::size_t column_;
  TimeReader times_;
};

/// The first time at or after `from` that has this time of day.
double next_time(double clock, double from) {
  return clock + minutes_per_day * std::ceil((from - clock) / minutes_per_day);
}

class DiaryTable {
 public:
  DiaryTable(const TextTable& table, const DiaryRequest& request)
      : request_(request), duration_(table.find(duration_role)) {
    if (const auto date = table.find(date_role)) {
      dates_.emplace(table, *date);
    }
    if (!duration_ || (table.find(bedtime_role) && table.find(wake_role))) {
      bedtimes_.emplace(table, bedtime_role);
      wakes_.emplace(table, wake_role);
    } else {
      dates_.emplace(table, table.column(date_role));
      unit_ = is_in_hours(table, *duration_) ? minutes_per_hour : 1;
    }
  }

  /// Nothing for a night that was left blank.
  std::optional<Entry> read(const RowCursor& row) {
    return bedtimes_ ? read_times(row) : read_duration(row);
  }

 private:
  /// By its name or, failing that, because most of its numbers would be absurd as minutes.
  static bool is_in_hours(const TextTable& table, std::size_t column) {
    const std::string name = plain_name(table.names()[column]);
    if (name.contains("min") || name.contains("hour")) {
      return !name.contains("min");
    }
    std::int64_t votes = 0;
    for (RowCursor row = table.rows(); row.next();) {
      const double value = row.try_number(column).value_or(NAN);
      votes += (value <= hours_per_day ? 1 : 0) - (value > hours_per_day ? 1 : 0);
    }
    return votes > 0;
  }

  std::optional<std::int32_t> read_date(const RowCursor& row) {
    const auto date = dates_->read(row);
    if (!date) {
      return std::nullopt;
    }
    return floor_divide(date->local, seconds_per_day) -
           (request_.dated_by == DiaryDate::morning ? 1 : 0);
  }

  std::optional<Entry> read_duration(const RowCursor& row) {
    const auto written = parse_time(row.text(*duration_));
    const double minutes = written && !written->date ? written->clock.value_or(0) / 60.0
                                                     : row.number(*duration_) * unit_;
    if (minutes < 0 || minutes > longest_entry) {
      row.fail(*duration_, fmt::format("{} is not between 0 and 20 hours of sleep",
                                       quote(row.text(*duration_))));
    }
    const auto date = read_date(row);
    return date && !std::isnan(minutes) ? std::optional(Entry{*date, {.duration = minutes}})
                                        : std::nullopt;
  }

  std::optional<Entry> read_times(const RowCursor& row) {
    const auto bed = bedtimes_->read(row);
    const auto wake = wakes_->read(row);
    if (!bed || !wake) {
      return std::nullopt;
    }
    const Schedule& schedule = request_.schedule;
    double start = bed->minutes;
    if (!bed->dated) {
      if (!dates_) {
        row.fail(bedtimes_->column(),
                 "a time of day needs a column of dates; name it with data.columns.date");
      }
      const auto date = read_date(row);
      if (!date) {
        return std::nullopt;
      }
      const bool is_own_day = request_.dated_by == DiaryDate::bedtime;
      start = next_time(start, schedule.border_of(*date) - (is_own_day ? schedule.border : 0));
    }
    const double end = wake->dated ? wake->minutes : next_time(wake->minutes, start);
    if (end <= start || end - start > longest_entry) {
      row.fail(wakes_->column(), fmt::format("{} is not within 20 hours after the bedtime, {}",
                                             quote(row.text(wakes_->column())),
                                             quote(row.text(bedtimes_->column()))));
    }
    const std::int32_t date = schedule.date_of(static_cast<Minute>(std::floor(start)));
    const double border = schedule.border_of(date);
    return Entry{date, {start - border, end - border, end - start}};
  }

  const DiaryRequest& request_;
  std::optional<std::size_t> duration_;
  double unit_ = 1;
  std::optional<TimeReader> dates_;
  std::optional<TimeColumn> bedtimes_;
  std::optional<TimeColumn> wakes_;
};

/// A row of a diary, which may be blank, or of somebody with no log.
struct Line {
  std::optional<Entry> entry;
  Person* person = nullptr;
};

Person* person_named(std::string_view name, std::span<Person> people) {
  const auto person = std::ranges::lower_bound(people, name, std::less<>(), &Person::name);
  return person == people.end() || person->name != name ? nullptr : &*person;
}

struct Tally {
  std::int64_t matched = 0;
  std::int64_t without_log = 0;
  std::int64_t blank = 0;
  std::int64_t repeated = 0;
  /// Those of the repeated that are neither a nap nor a copy.
  std::int64_t clashing = 0;
};

/// Of two entries for one day the longer stands, since the other is a nap or a copy.
void enter(const Line& line, Tally& tally) {
  if (line.person == nullptr) {
    ++(line.entry ? tally.without_log : tally.blank);
    return;
  }
  Entry entry = *line.entry;
  Person& person = *line.person;
  const auto day = std::ranges::lower_bound(person.days, entry.date, {}, &Day::date);
  if (day == person.days.end() || day->date != entry.date) {
    ++tally.without_log;
    return;
  }
  Sleep& sleep = entry.sleep;
  if (!std::isnan(sleep.bedtime)) {
    const Clock& clock = person.detector.clock();
    const auto offset = [&](double time) {
      return clock.offset_at(clock.utc(day->frame.border + static_cast<Minute>(time)));
    };
    sleep.duration -= offset(sleep.wake) - offset(sleep.bedtime);
  }
  const bool is_new = std::isnan(day->diary.duration);
  ++(is_new ? tally.matched : tally.repeated);
  tally.clashing += std::min(day->diary.duration, sleep.duration) > longest_nap &&
                    day->diary.duration != sleep.duration;
  if (is_new || sleep.duration > day->diary.duration) {
    day->diary = sleep;
  }
}

/// The median minutes between each detected night and the diary's entry `shift` days later.
double median_gap(std::span<const Person> people, std::ptrdiff_t shift) {
  constexpr std::size_t fewest_telling_nights = 20;
  std::vector<double> gaps;
  for (const Person& person : people) {
    for (const auto& [index, day] : std::views::enumerate(person.days)) {
      const auto other = static_cast<std::size_t>(index + shift);
      if (day.night.dropped != Dropped::no || other >= person.days.size() ||
          person.days[other].date != day.date + shift) {
        continue;
      }
      const double gap = person.days[other].diary.duration - person.detected(day).duration;
      if (!std::isnan(gap)) {
        gaps.push_back(std::abs(gap));
      }
    }
  }
  if (gaps.size() < fewest_telling_nights) {
    return NAN;
  }
  std::ranges::nth_element(gaps, gaps.begin() + std::ssize(gaps) / 2);
  return gaps[gaps.size() / 2];
}

/// It only refuses: to choose the dates by the detector would flatter the detector.
void refuse_other_dating(const std::string& file, const Tally& tally,
                         std::span<const Person> people) {
  constexpr const char* advice =
      R"(set data.diary_date to the day by which it dates a night: "evening", "morning" or )"
      R"("bedtime", the bedtime's own)";
  if (tally.clashing > 2 && 20 * tally.clashing > tally.matched) {
    throw InputError(
        fmt::format("{}: {} dates have two whole nights; {}", file, tally.clashing, advice));
  }
  const double as_dated = median_gap(people, 0);
  if (2 * median_gap(people, 1) < as_dated || 2 * median_gap(people, -1) < as_dated) {
    throw InputError(
        fmt::format("{}: its nights fit the logs far better if moved by a day; {}", file, advice));
  }
}

}  // namespace

std::string read_diaries(const DiaryRequest& request, const DataOptions& options, Sources& sources,
                         std::span<Person> people) {
  Tally tally;
  for (const InputFile& file : request.files) {
    const TextTable table = read_table(file.path, options, sources);
    const DiaryTable diary(table, request);
    const ParticipantReader participants(table, table.find(participant_role));
    const bool has_one_of_each = people.size() == 1 && request.files.size() == 1;
    const std::string owner = participants.column() ? ""
                              : has_one_of_each     ? people.front().name
                                                    : owner_of_file(table, "diary");
    const std::vector<RowCursor> parts = table.parts(part_bytes);
    std::vector<std::vector<Line>> lines(parts.size());
    parallel_for(parts.size(), request.threads, [&](std::size_t part) {
      DiaryTable own = diary;
      for (RowCursor row = parts[part]; row.next();) {
        Line& line = lines[part].emplace_back(Line{own.read(row)});
        if (line.entry) {
          line.person =
              person_named(participants.column() ? participants.read(row) : owner, people);
        }
      }
    });
    for (const std::vector<Line>& part : lines) {
      std::ranges::for_each(part, [&](const Line& line) { enter(line, tally); });
    }
  }
  if (tally.matched + tally.without_log == 0) {
    throw InputError(fmt::format("{}: the diary has no night that is filled in",
                                 request.files.front().path.string()));
  }
  if (tally.matched == 0) {
    throw InputError(fmt::format(
        "{}: none of the diary's {} nights has a log; its participants and dates must be those of "
        "the logs, whose first participant is {}",
        request.files.front().path.string(), tally.without_log, quote(people.front().name)));
  }
  refuse_other_dating(request.files.front().path, tally, people);
  return fmt::format(
      "Diary: {} nights have a log. Left out: {} without one, {} incomplete, and {} second entries "
      "for one night.",
      tally.matched, tally.without_log, tally.blank, tally.repeated);
}

}  // namespace gridwalk::bedtime
