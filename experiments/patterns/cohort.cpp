#include "experiments/patterns/cohort.hpp"

#include <algorithm>
#include <atomic>
#include <span>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "experiments/patterns/read.hpp"
#include "experiments/toolkit/input/trackers.hpp"
#include "kernels/cluster/blocks.hpp"

namespace gridwalk::patterns {
namespace {

/// The types that each distinct cell of the type column lists.
struct TypeLists {
  Dictionary types;
  std::vector<std::vector<std::uint32_t>> of_cell;

  /// A cell holds one name, or a list as Python or JSON write it: ['Walk', 'Run'].
  explicit TypeLists(const Dictionary& cells) {
    for (const std::string& cell : cells.names()) {
      auto& listed = of_cell.emplace_back();
      const std::string separators = cell.starts_with('[') ? "[],'\"" : "\n";
      for (const auto name :
           absl::StrSplit(cell, absl::ByAnyChar(separators), absl::SkipWhitespace())) {
        listed.push_back(types.code(absl::AsciiStrToLower(absl::StripAsciiWhitespace(name))));
      }
    }
    const auto sorted = types.sort();
    for (auto& listed : of_cell) {
      std::ranges::transform(listed, listed.begin(),
                             [&](std::uint32_t type) { return sorted[type]; });
    }
  }
};

struct Repeats {
  std::atomic<std::size_t> rows = 0;
  std::atomic<std::size_t> days = 0;
};

/// Takes from the front of sorted entries those that agree with the first in this member.
std::span<const Entry> take_alike(std::span<const Entry>& entries, auto member) {
  const auto end = std::ranges::find_if(
      entries, [&](const Entry& entry) { return entry.*member != entries.front().*member; });
  const auto taken = entries.first(end - entries.begin());
  entries = entries.subspan(taken.size());
  return taken;
}

Day total_of(std::span<const Entry> entries) {
  Day total{.day = entries.front().day};
  for (const Entry& entry : entries) {
    total.steps += entry.steps;
    total.active_minutes += entry.active_minutes;
  }
  return total;
}

/// Files with different headers, such as a daily and an hourly export, count the same steps twice,
/// as do a phone and a watch. So only the one with the most steps speaks for a day.
std::span<const Entry> fullest_account(std::span<const Entry> day) {
  const auto fullness = [](std::span<const Entry> entries) {
    const Day total = total_of(entries);
    return std::pair(total.steps, total.active_minutes);
  };
  if (day.size() == 1) {
    return day;
  }
  auto best = take_alike(day, &Entry::layout);
  while (!day.empty()) {
    const auto other = take_alike(day, &Entry::layout);
    best = fullness(other) > fullness(best) ? other : best;
  }
  return best;
}

void add_days(Person& person, std::vector<Entry>& entries, const TypeLists& lists,
              Repeats& repeats) {
  // Logs mostly come in order of time, which leaves only each day's few rows to sort.
  if (!std::ranges::is_sorted(entries, {}, &Entry::day)) {
    std::ranges::sort(entries, {}, &Entry::day);
  }
  for (auto first = entries.begin(); first != entries.end();) {
    const auto end = std::find_if(first, entries.end(),
                                  [&](const Entry& entry) { return entry.day != first->day; });
    if (end - first > 1) {
      std::sort(first, end);
    }
    first = end;
  }
  const auto copies = std::ranges::unique(entries);
  repeats.rows += copies.size();

  std::span<const Entry> left(entries.begin(), copies.begin());
  person.days.reserve(left.size());
  while (!left.empty()) {
    const auto all = take_alike(left, &Entry::day);
    const auto account = fullest_account(all);
    if (account.size() < all.size()) {
      ++repeats.days;
    }
    Day& day = person.days.emplace_back(total_of(account));
    day.steps = std::min(day.steps, most_steps);
    for (const Entry& entry : account) {
      for (const std::uint32_t type : lists.of_cell[entry.types]) {
        person.activities.push_back({entry.day, type});
      }
    }
  }
  person.activities.shrink_to_fit();
}

using Pieces = std::vector<std::span<const Entry>>;

/// Lists everybody in `people`, and gives the entries of each.
std::vector<Pieces> sort_by_person(const std::vector<Log>& logs, std::vector<Person>& people) {
  Dictionary names;
  for (const Log& log : logs) {
    names.merge(log.people);
  }
  names.sort();
  people.resize(names.size());
  std::vector<Pieces> pieces(names.size());
  for (const Log& log : logs) {
    const auto codes = names.merge(log.people);
    for (std::size_t own = 0; own < codes.size(); ++own) {
      Person& person = people[codes[own]];
      person.name = log.people.names()[own];
      person.age = person.age.empty() ? log.traits[own].age : person.age;
      person.gender = person.gender.empty() ? log.traits[own].gender : person.gender;
    }
    for (const Log::Run& run : log.runs) {
      pieces[codes[run.person]].push_back(std::span(log.entries).subspan(run.first, run.count));
    }
  }
  return pieces;
}

/// Gives the type cells of all logs one set of codes.
TypeLists join_types(std::vector<Log>& logs) {
  Dictionary cells;
  for (Log& log : logs) {
    const auto codes = cells.merge(log.type_cells);
    for (Entry& entry : log.entries) {
      entry.types = codes[entry.types];
    }
  }
  return TypeLists(cells);
}

std::vector<Log> read_logs(const DataOptions& options, Sources& sources, int threads,
                           Texts& notes) {
  constexpr std::int64_t longest_day = 25 * seconds_per_hour;
  const TrackerFiles files(options);
  std::vector<std::vector<Log>> by_file(files.size());
  const TrackerData found = files.read(
      {{Quantity::steps}, longest_day}, sources, threads,
      [&](std::size_t file, const TextTable& table) { by_file[file] = read_log(table, threads); });
  const Texts& passed_over = found.passed_over;
  std::vector<Log> logs;
  logs.reserve(found.exported.size());
  for (const auto& [name, measurements] : found.exported) {
    logs.push_back(log_of_export(name, measurements.of(Quantity::steps)));
  }
  std::size_t rows = found.records;
  std::size_t undated = 0;
  for (auto& parts : by_file) {
    for (Log& log : parts) {
      rows += log.entries.size() + log.undated_rows;
      undated += log.undated_rows;
      logs.push_back(std::move(log));
    }
  }
  if (rows == 0) {
    throw InputError(passed_over.empty()
                         ? fmt::format("{}: there is no row with a date and steps; data.columns "
                                       "names columns with unusual names",
                                       options.paths.front().string())
                         : passed_over.front());
  }
  notes.push_back(fmt::format("Rows of steps read: {}. Files: {}.", rows, found.files_read));
  notes.insert(notes.end(), found.notes.begin(), found.notes.end());
  if (undated > 0) {
    notes.push_back(fmt::format("Rows left out for having no date: {}.", undated));
  }
  return logs;
}

}  // namespace

Cohort read_cohort(const Options& data, Sources& sources, int threads) {
  const DataOptions options = read_data_options(data, log_roles());
  Cohort cohort;
  std::vector<Log> logs = read_logs(options, sources, threads, cohort.notes);
  const TypeLists lists = join_types(logs);
  cohort.activity_types = lists.types.names();
  cohort.has_active_minutes = std::ranges::any_of(logs, &Log::has_active_minutes);

  const std::vector<Pieces> pieces = sort_by_person(logs, cohort.people);
  Repeats repeats;
  Blocks{pieces.size(), 32}.for_each(threads, [&](auto, std::size_t begin, std::size_t end) {
    std::vector<Entry> entries;
    for (std::size_t person = begin; person < end; ++person) {
      entries.clear();
      for (const auto piece : pieces[person]) {
        entries.insert(entries.end(), piece.begin(), piece.end());
      }
      add_days(cohort.people[person], entries, lists, repeats);
    }
  });
  if (repeats.rows > 0) {
    cohort.notes.push_back(
        fmt::format("Exact duplicate rows, counted once: {}.", repeats.rows.load()));
  }
  if (repeats.days > 0) {
    cohort.notes.push_back(
        fmt::format("Days found in files with different headers or on several devices, and taken "
                    "from the one with most steps: {}.",
                    repeats.days.load()));
  }

  const std::size_t left_out = std::erase_if(cohort.people, [](const Person& person) {
    return std::ranges::count_if(person.days, &Day::is_recorded) < least_recorded_days;
  });
  if (cohort.people.empty()) {
    throw InputError(fmt::format("{}: nobody has steps on {} or more days",
                                 options.paths.front().string(), least_recorded_days));
  }
  cohort.notes.push_back(fmt::format("People: {}. Left out for having under {} recorded days: {}.",
                                     cohort.people.size(), least_recorded_days, left_out));
  return cohort;
}

}  // namespace gridwalk::patterns
