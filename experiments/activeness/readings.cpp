#include "experiments/activeness/readings.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <tuple>
#include <utility>

#include <fmt/ranges.h>

#include "engine/study/hash.hpp"
#include "experiments/toolkit/input/dictionary.hpp"
#include "experiments/toolkit/input/huge_pages.hpp"
#include "experiments/toolkit/input/participants.hpp"
#include "experiments/toolkit/input/table.hpp"
#include "experiments/toolkit/input/times.hpp"
#include "experiments/toolkit/input/trackers.hpp"

namespace gridwalk::activeness {
namespace {

constexpr PerSignal<Role> signal_roles{Role{"heart_rate", "heart_rate hr bpm heart_rate_bpm pulse"},
                                       Role{"steps", "steps step_count step_total footsteps"},
                                       Role{"calories", "calories kcal calories_burned energy"}};
constexpr Role start_role{"start", "start start_time start_date"};
constexpr Role end_role{"end", "end end_time end_date"};

constexpr std::int64_t longest_span = 31 * seconds_per_day;
constexpr PerSignal<Quantity> quantities{Quantity::heart_rate, Quantity::steps, Quantity::calories};

struct Counts {
  std::size_t rows = 0;
  std::size_t untimed = 0;
  std::size_t no_pulse = 0;
  std::size_t copies = 0;
  std::size_t conflicts = 0;
  std::size_t coarser = 0;
  std::size_t counted_twice = 0;
};

struct FileReadings {
  Dictionary names;
  std::vector<Readings> people;
  Counts counts;
};

PerSignal<std::optional<std::size_t>> signal_columns(const TextTable& table, const Texts& wanted) {
  PerSignal<std::optional<std::size_t>> columns;
  for (const Signal signal : all_signals) {
    if (!std::ranges::contains(wanted, signal_names[signal])) {
      continue;
    }
    columns[signal] = table.find(signal_roles[signal]);
    // Fitabase's heart rates stand in a column that only the file's name explains.
    if (!columns[signal] && signal == heart_rate &&
        plain_name(bare_name(table.path())).contains("heartrate")) {
      columns[signal] = table.find("value");
    }
  }
  if (std::ranges::none_of(columns, [](const auto& column) { return column.has_value(); })) {
    table.lack(fmt::format("there is no column for {}; name one in data.columns",
                           fmt::join(wanted, " or ")));
  }
  return columns;
}

/// The seconds from a row's time to its end, or 0 if it states none.
std::int32_t stated_span(const RowCursor& row, std::optional<TimeReader>& ends, Moment start) {
  const auto end = ends ? ends->read(row) : std::nullopt;
  if (!end) {
    return 0;
  }
  if (end->utc < start.utc || end->utc - start.utc > longest_span) {
    row.fail(ends->time_column(), "an end must lie within 31 days after its start");
  }
  return std::max<std::int64_t>(end->utc - start.utc, 1);
}

void sort_by_time(std::vector<Reading>& readings) {
  const auto order = [](const Reading& one) { return std::tuple(one.utc, one.value, one.seconds); };
  if (!std::ranges::is_sorted(readings, {}, order)) {
    std::ranges::sort(readings, {}, order);
  }
}

/// Of `value(index)` for each index below `count`.
std::int32_t median(std::size_t count, const auto& value) {
  // In a regular record, most values are that in the middle.
  const std::int32_t likely = value(count / 2);
  std::size_t alike = 0;
  for (std::size_t index = 0; index < count; ++index) {
    alike += value(index) == likely ? 1 : 0;
  }
  if (2 * alike > count) {
    return likely;
  }
  std::vector<std::int32_t> values(count);
  for (std::size_t index = 0; index < count; ++index) {
    values[index] = value(index);
  }
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

bool has_each_time_once(const std::vector<Reading>& readings) {
  return std::ranges::adjacent_find(readings, std::greater_equal(), &Reading::utc) ==
         readings.end();
}

/// It sorts the readings. 0 if they have only one time.
std::int32_t usual_gap(std::vector<Reading>& readings) {
  const auto gap_after = [&](std::size_t index) -> std::int32_t {
    return std::min(readings[index + 1].utc - readings[index].utc, longest_span);
  };
  if (readings.size() > 1 && has_each_time_once(readings)) {
    return median(readings.size() - 1, gap_after);
  }
  sort_by_time(readings);
  std::vector<std::int32_t> gaps;
  for (std::size_t index = 0; index + 1 < readings.size(); ++index) {
    if (gap_after(index) > 0) {
      gaps.push_back(gap_after(index));
    }
  }
  return gaps.empty() ? 0 : median(gaps.size(), [&](std::size_t index) { return gaps[index]; });
}

/// Gives readings that state no span the usual time from one reading to the next.
void infer_spans(std::vector<Reading>& readings) {
  const std::int32_t usual = usual_gap(readings);
  for (Reading& reading : readings) {
    reading.seconds = reading.seconds == 0 ? usual : reading.seconds;
  }
}

/// Each device has its own usual span. Gives the number of totals that it left out.
std::size_t settle_devices(std::vector<Reading>& totals) {
  std::map<std::uint32_t, std::vector<Reading>> of_device;
  for (const Reading& total : std::exchange(totals, {})) {
    of_device[total.device].push_back(total);
  }
  for (auto& [device, own] : of_device) {
    infer_spans(own);
    totals.insert(totals.end(), own.begin(), own.end());
  }
  const std::size_t all = totals.size();
  count_once(totals);
  return all - totals.size();
}

void settle_spans(FileReadings& file, bool has_devices) {
  for (Readings& person : file.people) {
    for (const Signal signal : all_signals) {
      if (has_devices && is_total(signal)) {
        file.counts.counted_twice += settle_devices(person[signal]);
      } else {
        infer_spans(person[signal]);
      }
    }
  }
}

FileReadings readings_of_export(const std::string& name, Measurements& measurements) {
  FileReadings file;
  file.names.code(name);
  Readings& person = file.people.emplace_back();
  for (const Signal signal : all_signals) {
    person[signal] = std::move(measurements.of(quantities[signal]));
  }
  file.counts.no_pulse =
      std::erase_if(person[heart_rate], [](const Reading& one) { return one.value == 0; });
  infer_spans(person[heart_rate]);
  return file;
}

ExportNeeds export_needs(const Options& data) {
  ExportNeeds needs;
  for (const Signal signal : all_signals) {
    if (std::ranges::contains(data.texts("signals"), signal_names[signal])) {
      needs.quantities.push_back(quantities[signal]);
    }
  }
  if (data.has("step_minutes")) {
    needs.longest_span =
        std::max(needs.longest_span, data.integer("step_minutes") * seconds_per_minute);
  }
  return needs;
}

/// Where a file lists one person after another, their records are often of a length.
void add_person(std::vector<Readings>& people) {
  Readings person;
  for (const Signal signal : all_signals) {
    reserve_huge(person[signal], people.empty() ? 0 : people.back()[signal].size());
  }
  people.push_back(std::move(person));
}

double measurement_in(const RowCursor& row, std::size_t column, Signal signal) {
  const double value = row.number(column);
  if (value < 0 || value > largest_measurement) {
    row.fail(column, fmt::format("{} is no possible value of {}; leave a missing one empty",
                                 quote(row.text(column)), signal_names[signal]));
  }
  return value;
}

FileReadings read_file(const TextTable& table, const Texts& wanted) {
  const auto columns = signal_columns(table, wanted);
  const ParticipantReader participants(table);
  const auto start = table.find(start_role);
  TimeReader times = start ? TimeReader(table, *start, table.find(date_role)) : TimeReader(table);
  std::optional<TimeReader> ends;
  if (const auto end = table.find(end_role)) {
    ends.emplace(table, *end, table.find(date_role));
  }

  const auto devices = table.find(device_role);

  FileReadings file;
  for (RowCursor row = table.rows(); row.next(); ++file.counts.rows) {
    const auto time = times.read(row);
    if (!time) {
      ++file.counts.untimed;
      continue;
    }
    const std::uint32_t person = participants.code(row, file.names);
    if (person == file.people.size()) {
      add_person(file.people);
    }
    const std::int32_t span = stated_span(row, ends, *time);
    const std::uint32_t device = devices ? stable_hash(row.text(*devices)) : 0;
    for (const Signal signal : all_signals) {
      const double value = columns[signal] ? measurement_in(row, *columns[signal], signal) : NAN;
      if (signal == heart_rate && value == 0) {
        ++file.counts.no_pulse;
      } else if (!std::isnan(value)) {
        file.people[person][signal].push_back(
            {time->utc, static_cast<float>(value), is_total(signal) ? span : 0,
             static_cast<std::int32_t>(time->local - time->utc), device});
      }
    }
  }
  settle_spans(file, devices.has_value());
  return file;
}

/// Leaves one reading for each time: the mean of the different values there.
void settle_equal_times(std::vector<Reading>& readings, Counts& counts) {
  if (has_each_time_once(readings)) {
    return;
  }
  sort_by_time(readings);
  const auto copies = std::ranges::unique(
      readings, {}, [](const Reading& one) { return std::pair(one.utc, one.value); });
  counts.copies += copies.size();
  readings.erase(copies.begin(), copies.end());

  std::size_t kept = 0;
  for (std::size_t first = 0, end = 0; first < readings.size(); first = end) {
    double sum = 0;
    for (; end < readings.size() && readings[end].utc == readings[first].utc; ++end) {
      sum += readings[end].value;
    }
    counts.conflicts += end - first > 1 ? 1 : 0;
    readings[kept] = readings[first];
    readings[kept++].value = sum / (end - first);
  }
  readings.resize(kept);
}

/// Exports often hold the same totals by minute, hour and day. Only the finest count.
std::vector<Reading> join(const std::vector<std::vector<Reading>*>& pieces, Signal signal,
                          Counts& counts) {
  std::vector<std::int64_t> spans;
  std::int64_t finest = longest_span;
  for (const auto* piece : pieces) {
    spans.push_back(usual_seconds(*piece));
    finest = spans.back() > 0 ? std::min(finest, spans.back()) : finest;
  }
  std::vector<Reading> all;
  for (std::size_t index = 0; index < pieces.size(); ++index) {
    std::vector<Reading> piece = std::move(*pieces[index]);
    // A lone total that states no span may be that of a whole day.
    if (is_total(signal) && (spans[index] == 0 || spans[index] >= 2 * finest)) {
      counts.coarser += piece.size();
    } else if (all.empty()) {
      all = std::move(piece);
    } else {
      all.insert(all.end(), piece.begin(), piece.end());
    }
  }
  settle_equal_times(all, counts);
  return all;
}

Texts describe(const Counts& counts, const TrackerData& files) {
  Texts notes{fmt::format("Read {} rows from {} file{}.", counts.rows + files.records,
                          files.files_read, files.files_read > 1 ? "s" : "")};
  notes.insert(notes.end(), files.notes.begin(), files.notes.end());
  const auto note = [&](std::size_t count, std::string_view what) {
    if (count > 0) {
      notes.push_back(fmt::format("{}: {}.", what, count));
    }
  };
  note(counts.untimed, "Rows left out for having no time");
  note(counts.no_pulse, "Heart rates of 0, taken as missing");
  note(counts.coarser, "Totals left out as coarser than the person's others, or of unknown span");
  note(counts.counted_twice, "Totals left out as copies, or as another device counted more");
  note(counts.copies, "Copies of a reading, counted once");
  note(counts.conflicts, "Times with different readings of one signal, which were averaged");
  return notes;
}

}  // namespace

Parameters cohort_options() {
  const Texts names(signal_names.begin(), signal_names.end());
  return data_options(
      {{.name = "signals", .kind = Kind::texts, .fallback = names, .choices = names},
       {.name = "step_minutes", .kind = Kind::integer, .least = 1, .most = 1440},
       {.name = "absent_steps", .fallback = std::string("gap"), .choices = {"gap", "zero"}}});
}

std::int32_t usual_seconds(const std::vector<Reading>& readings) {
  return median(readings.size(), [&](std::size_t index) { return readings[index].seconds; });
}

RawCohort read_people(const Options& data, Sources& sources, int threads) {
  const Texts& wanted = data.texts("signals");
  if (wanted.empty()) {
    throw InputError("data.signals names no signal");
  }
  const DataOptions options = read_data_options(
      data, {signal_roles[0], signal_roles[1], signal_roles[2], start_role, end_role, device_role});
  const TrackerFiles paths(options);
  std::vector<FileReadings> files(paths.size());
  TrackerData found = paths.read(
      export_needs(data), sources, threads,
      [&](std::size_t index, const TextTable& table) { files[index] = read_file(table, wanted); });
  RawCohort cohort;
  for (auto& [name, measurements] : found.exported) {
    files.push_back(readings_of_export(name, measurements));
    cohort.exported.insert(name);
  }

  Counts counts;
  std::map<std::pair<std::string, Signal>, std::vector<std::vector<Reading>*>> pieces;
  for (FileReadings& file : files) {
    counts.rows += file.counts.rows;
    counts.untimed += file.counts.untimed;
    counts.no_pulse += file.counts.no_pulse;
    counts.counted_twice += file.counts.counted_twice;
    for (std::size_t person = 0; person < file.people.size(); ++person) {
      for (const Signal signal : all_signals) {
        if (std::vector<Reading>& piece = file.people[person][signal]; !piece.empty()) {
          pieces[{file.names.names()[person], signal}].push_back(&piece);
        }
      }
    }
  }
  for (const auto& [key, some] : pieces) {
    cohort.people[key.first][key.second] = join(some, key.second, counts);
  }
  for (const Signal signal : all_signals) {
    const auto lacks = [&](const auto& person) { return person.second[signal].empty(); };
    const auto named = options.columns.find(signal_names[signal]);
    if (named != options.columns.end() && std::ranges::contains(wanted, named->first) &&
        std::ranges::all_of(cohort.people, lacks)) {
      throw InputError(
          fmt::format("{}: no file has values in a column {}, which data.columns.{} "
                      "names",
                      options.paths[0].string(), quote(named->second), named->first));
    }
  }
  cohort.notes = describe(counts, found);
  return cohort;
}

}  // namespace gridwalk::activeness
