#include "experiments/bedtime/logs.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>

#include "experiments/toolkit/input/dictionary.hpp"
#include "experiments/toolkit/input/participants.hpp"
#include "experiments/toolkit/input/spans.hpp"
#include "kernels/core/parallel.hpp"

namespace gridwalk::bedtime {
namespace {

/// The paper's word for the time of day.
constexpr Role moment_role{"time", "moment"};

/// In the order of Code.
constexpr std::array<std::string_view, 17> code_names{
    "SON",   "SOFF", "UNLOCK", "LOCK",   "PON",  "POFF",  "HOME",  "AWAY", "AA",
    "ALARM", "INT",  "CHARGE", "UNPLUG", "DARK", "LIGHT", "NOISE", "QUIET"};

/// What one part of one file holds.
struct Batch {
  Dictionary people;
  std::vector<Events> events;
  Irregularities irregularities;
  bool presumed_utc = false;
};

/// Reads the codes of an event table, and remembers how the file spells them.
class CodeReader {
 public:
  std::optional<Code> operator()(const RowCursor& row, std::size_t column) {
    const std::string_view cell = row.text(column);
    if (cell.empty() || cell.size() > longest_code) {
      return look_up(row, column);
    }
    // A loop of fixed length, since that of a cell is what the processor cannot foresee.
    std::uint64_t letters = cell.size();
    for (std::size_t place = 0; place < longest_code; ++place) {
      letters =
          letters << 8U | static_cast<unsigned char>(cell[place * cell.size() / longest_code]);
    }
    Spelling& known = spellings_[(letters * 0x9e3779b97f4a7c15) >> 56U];
    if (known.letters != letters) {
      known = {letters, look_up(row, column)};
    }
    return known.code;
  }

 private:
  static constexpr std::size_t longest_code = 6;

  struct Spelling {
    std::uint64_t letters = 0;
    std::optional<Code> code;
  };

  static std::optional<Code> look_up(const RowCursor& row, std::size_t column) {
    const std::string_view cell = row.text(column);
    if (is_missing_quantity(cell)) {
      return std::nullopt;
    }
    const auto name = std::ranges::find(code_names, plain_name(cell), plain_name);
    if (name == code_names.end()) {
      row.fail(column, fmt::format("{} is no event code; those are {}", quote(cell),
                                   fmt::join(code_names, ", ")));
    }
    return static_cast<Code>(name - code_names.begin());
  }

  std::array<Spelling, 256> spellings_{};
};

/// The position of a status among those from `least` to `most`.
std::optional<std::size_t> read_status(const RowCursor& row, std::size_t column, int least,
                                       int most) {
  const double status = row.number(column);
  if (std::isnan(status)) {
    return std::nullopt;
  }
  if (status < least || status > most || status != std::floor(status)) {
    row.fail(column, fmt::format("{} is no status of AWARE's, which run from {} to {}",
                                 quote(row.text(column)), least, most));
  }
  return static_cast<std::size_t>(status - least);
}

std::optional<Code> read_screen_status(const RowCursor& row, std::size_t column) {
  constexpr std::array codes{Code::screen_off, Code::screen_on, Code::lock, Code::unlock};
  const auto status = read_status(row, column, 0, 3);
  return status ? std::optional(codes[*status]) : std::nullopt;
}

/// AWARE adds -3 (booted), -2 (reboot) and -1 (shutdown) to Android's 1 (unknown), 2 (charging),
/// 3 (discharging), 4 (not charging) and 5 (full).
std::optional<Code> read_battery_status(const RowCursor& row, std::size_t column) {
  using enum Code;
  constexpr std::array<std::optional<Code>, 9> codes{
      power_on, power_off, power_off, std::nullopt, std::nullopt, charge, unplug, unplug, charge};
  const auto status = read_status(row, column, -3, 5);
  return status ? codes[*status] : std::nullopt;
}

std::string folder_of(const std::filesystem::path& file) {
  return absolute(file).lexically_normal().parent_path().filename();
}

TimeReader time_reader(const TextTable& table) {
  const auto moment = table.find(moment_role);
  return moment ? TimeReader(table, *moment, table.find(date_role)) : TimeReader(table);
}

/// A table with one event in each row.
class EventTable {
 public:
  explicit EventTable(const TextTable& table)
      : table_(table),
        role_(role_in(table)),
        column_(table.column(role_)),
        participants_(table),
        times_(time_reader(table)) {
    if (&role_ == &event_role) {
      owner_ = participants_.column() ? "" : participant_of_file(table.path(), table.options());
      return;
    }
    owner_ = participants_.column() ? "" : owner_of_file(table, role_.name);
    for (RowCursor row = table.rows(); !table.options().zone && row.next();) {
      if (const std::string_view time = row.text(times_.time_column()); !is_missing(time)) {
        presumed_utc_ = parse_epoch(time).has_value();
        break;
      }
    }
    if (presumed_utc_) {
      times_.presume(Zone("UTC"));
    }
  }

  /// Whose file it is, or empty if a column tells.
  const std::string& owner() const { return owner_; }

  std::vector<Batch> read(int threads) const {
    const std::vector<RowCursor> parts = table_.parts();
    std::vector<Batch> batches(parts.size());
    parallel_for(parts.size(), threads, [&](std::size_t part) {
      batches[part] = &role_ == &event_role    ? read_part(parts[part], CodeReader())
                      : &role_ == &screen_role ? read_part(parts[part], read_screen_status)
                                               : read_part(parts[part], read_battery_status);
    });
    return batches;
  }

 private:
  static const Role& role_in(const TextTable& table) {
    return table.find(screen_role)    ? screen_role
           : table.find(battery_role) ? battery_role
                                      : event_role;
  }

  Batch read_part(RowCursor row, auto read_code) const {
    Batch batch{.presumed_utc = presumed_utc_};
    TimeReader times = times_;
    Events* events = nullptr;
    while (row.next()) {
      const std::optional<Moment> time = times.read(row);
      const std::optional<Code> code = read_code(row, column_);
      if (!time || !code) {
        ++batch.irregularities.incomplete;
        continue;
      }
      if (events == nullptr || participants_.column()) {
        const std::size_t person =
            batch.people.code(participants_.column() ? participants_.read(row) : owner_);
        batch.events.resize(batch.people.size());
        events = &batch.events[person];
      }
      const Event event = Event::at(*time, *code);
      if (!events->empty() && event.milliseconds < events->back().milliseconds) {
        ++batch.irregularities.unsorted;
      }
      events->push_back(event);
    }
    for (Events& own : batch.events) {
      own.shrink_to_fit();
    }
    return batch;
  }

  const TextTable& table_;
  const Role& role_;
  std::size_t column_;
  ParticipantReader participants_;
  TimeReader times_;
  std::string owner_;
  bool presumed_utc_ = false;
};

/// StudentLife's files of spans are named PREFIXperson.csv.
struct SpanFile {
  std::string_view prefix;
  Code begin;
  Code end;
};

constexpr auto span_files = std::to_array<SpanFile>({{"phonelock_", Code::lock, Code::unlock},
                                                     {"phonecharge_", Code::charge, Code::unplug},
                                                     {"dark_", Code::dark, Code::light},
                                                     {"conversation_", Code::noise, Code::quiet}});

const SpanFile* span_file(const std::filesystem::path& path) {
  const std::string name = absl::AsciiStrToLower(bare_name(path));
  const auto kind = std::ranges::find_if(span_files, [&](const SpanFile& file) {
    return name.starts_with(file.prefix) && name.size() > file.prefix.size();
  });
  return kind == span_files.end() ? nullptr : &*kind;
}

/// Spans that overlap become one.
Batch read_span_file(const TextTable& table, const SpanFile& kind) {
  std::vector<TimeSpan> spans = read_spans(table);
  Batch batch;
  Irregularities& found = batch.irregularities;
  const auto bounds = [](const TimeSpan& span) { return std::pair(span.start.utc, span.end.utc); };
  found.unpaired = static_cast<std::int64_t>(
      std::erase_if(spans, [](const TimeSpan& span) { return span.end.utc < span.start.utc; }));
  for (std::size_t next = 1; next < spans.size(); ++next) {
    found.unsorted += spans[next].start.utc < spans[next - 1].start.utc ? 1 : 0;
  }
  std::ranges::sort(spans, {}, bounds);
  const auto copies = std::ranges::unique(spans, {}, bounds);
  found.repeated = std::ssize(copies);
  spans.erase(copies.begin(), copies.end());

  batch.people.code(bare_name(table.path()).substr(kind.prefix.size()));
  Events& events = batch.events.emplace_back();
  for (const TimeSpan& span : spans) {
    const Event begin = Event::at(span.start, kind.begin);
    const Event end = Event::at(span.end, kind.end);
    if (events.empty() || begin.milliseconds > events.back().milliseconds) {
      events.insert(events.end(), {begin, end});
    } else if (end.milliseconds > events.back().milliseconds) {
      events.back() = end;
    }
  }
  return batch;
}

}  // namespace

std::string owner_of_file(const TextTable& table, std::string_view kind) {
  std::string name = participant_of_file(table.path(), table.options());
  const std::size_t place = absl::AsciiStrToLower(name).find(kind);
  if (place == std::string::npos || !table.options().participant_pattern.empty()) {
    return name;
  }
  name.erase(place, kind.size());
  name.erase(0, name.find_first_not_of("_-. "));
  name.erase(name.find_last_not_of("_-. ") + 1);
  return name.empty() ? folder_of(table.path()) : name;
}

bool is_studentlife(const std::vector<InputFile>& files) {
  return std::ranges::any_of(
      files, [](const InputFile& file) { return span_file(file.path) == span_files.data(); });
}

Logs read_logs(std::vector<InputFile> files, const DataOptions& options, Sources& sources,
               int threads) {
  Logs logs;
  const bool has_spans = is_studentlife(files);
  if (has_spans) {
    const std::size_t others = std::erase_if(
        files, [](const InputFile& file) { return !file.named && !span_file(file.path); });
    logs.notes.push_back(
        fmt::format("Read StudentLife's files of spans, and passed over {} other files.", others));
  }

  // Threads share the files or, if those are few, the parts of each.
  const bool few = std::ssize(files) / 2 < threads;
  std::vector<std::vector<Batch>> batches(files.size());
  std::vector<std::filesystem::path> named_by_file(files.size());
  const auto read = [&](std::size_t file, const TextTable& table) {
    if (const SpanFile* kind = has_spans ? span_file(table.path()) : nullptr) {
      batches[file].push_back(read_span_file(table, *kind));
    } else {
      const EventTable events(table);
      batches[file] = events.read(few ? threads : 1);
      if (events.owner().empty()) {
        return;
      }
      if (events.owner() == folder_of(table.path())) {
        sources.add(events.owner(), events.owner());  // a resume must see a folder's new name
      } else {
        named_by_file[file] = table.path();
      }
    }
  };
  const Texts unfit = for_each_table(files, options, sources, few ? 1 : threads, read);
  check_participants_of(named_by_file, options, sources);
  if (!unfit.empty()) {
    logs.notes.push_back(fmt::format("Passed over {} files that are no logs. The first is {}",
                                     unfit.size(), unfit.front()));
  }
  for (std::vector<Batch>& of_file : batches) {
    for (Batch& batch : of_file) {
      logs.irregularities += batch.irregularities;
      logs.presumed_utc = logs.presumed_utc || batch.presumed_utc;
      for (std::size_t person = 0; person < batch.events.size(); ++person) {
        logs.pieces[batch.people.names()[person]].push_back(std::move(batch.events[person]));
      }
    }
  }
  return logs;
}

}  // namespace gridwalk::bedtime
