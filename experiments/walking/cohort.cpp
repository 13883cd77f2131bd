#include "experiments/walking/cohort.hpp"

#include <algorithm>
#include <utility>

#include <fmt/ranges.h>

#include "experiments/toolkit/input/trackers.hpp"
#include "kernels/core/parallel.hpp"

namespace gridwalk::walking {
namespace {

Texts notes_on(const Tally& tally, const TrackerData& files) {
  Texts notes{fmt::format("Read {} rows from {} file{}.", tally.rows + files.records,
                          files.files_read, files.files_read > 1 ? "s" : "")};
  notes.insert(notes.end(), files.notes.begin(), files.notes.end());
  if (tally.rows_without_time > 0) {
    notes.push_back(fmt::format("Left out {} rows with no time.", tally.rows_without_time));
  }
  if (tally.missing_counts > 0) {
    notes.push_back(fmt::format("Took {} missing counts as no steps.", tally.missing_counts));
  }
  if (tally.repeats > 0) {
    notes.push_back(fmt::format(
        "Dropped {} counts for a time that already had one; {} of them differed, and the larger "
        "stands.",
        tally.repeats, tally.conflicts));
  }
  return notes;
}

/// Whether the offset from UTC changes to and fro, as it does where one file gives offsets and
/// another of the same days does not. The minutes of the two cannot then be put in order.
bool mixes_clocks(const std::vector<StepMinute>& minutes) {
  constexpr int most_changes_in_a_day = 4;
  std::vector<std::int32_t> changes;
  for (std::size_t now = 1; now < minutes.size(); ++now) {
    if (minutes[now].local - minutes[now].utc != minutes[now - 1].local - minutes[now - 1].utc) {
      changes.push_back(minutes[now].utc);
      if (changes.size() > most_changes_in_a_day &&
          changes.back() - changes.rbegin()[most_changes_in_a_day] < minutes_per_day) {
        return true;
      }
    }
  }
  return false;
}

void leave_out_short_records(Cohort& cohort, const std::string& paths, std::size_t files,
                             std::size_t least_days) {
  std::size_t most = 0;
  for (const Person& person : cohort.people) {
    most = std::max(most, person.days.size());
  }
  const std::size_t left_out = std::erase_if(
      cohort.people, [&](const Person& person) { return person.days.size() < least_days; });
  if (cohort.people.empty()) {
    throw InputError(fmt::format(
        "{}: nobody has {} worn days; the most among {} {} is {}{}", paths, least_days, left_out,
        left_out == 1 ? "person" : "people", most,
        files > 1
            ? ". If file names tell who is who, data.participant_pattern can join a person's files"
            : ""));
  }
  if (left_out > 0) {
    cohort.notes.push_back(fmt::format("Left out {} of {} people, with fewer than {} worn days.",
                                       left_out, left_out + cohort.people.size(), least_days));
  }
}

void count_stray_dates(Cohort& cohort) {
  constexpr int days_per_year = 365;
  const auto is_far = [](const WornDay& day, const WornDay& next) {
    return next.date - day.date > days_per_year;
  };
  const auto people = std::ranges::count_if(cohort.people, [&](const Person& person) {
    return std::ranges::adjacent_find(person.days, is_far) != person.days.end();
  });
  if (people > 0) {
    cohort.notes.push_back(fmt::format(
        "For {} of the people, over a year lies between two worn days: check for stray dates.",
        people));
  }
}

}  // namespace

Parameters cohort_options(const Parameters& own) {
  Parameters options = data_options(own);
  options.push_back({.name = "min_wear_hours",
                     .kind = Kind::integer,
                     .fallback = std::int64_t{1},
                     .least = 0,
                     .most = hours_per_day});
  return options;
}

Cohort read_cohort(const Options& data, Sources& sources, int threads, std::size_t least_days) {
  const DataOptions options = read_data_options(data, {steps_role, device_role});
  const std::string paths = fmt::to_string(fmt::join(data.texts("path"), ", "));
  const TrackerFiles files(options);
  std::vector<StepTable> tables(files.size());
  TrackerData found = files.read({.quantities = {Quantity::steps}}, sources, threads,
                                 [&](std::size_t index, const auto& table) {
                                   tables[index] = read_step_table(table, threads);
                                 });
  for (const auto& [name, measurements] : std::exchange(found.exported, {})) {
    tables.emplace_back().minutes[name] = spread_over_minutes(measurements.of(Quantity::steps));
  }

  Tally tally;
  MinutesByPerson everyone;
  for (StepTable& table : tables) {
    tally += table.tally;
    everyone.merge(table.minutes);  // which leaves behind those who were already there
    for (const auto& [name, more] : std::exchange(table.minutes, {})) {
      everyone[name].insert(everyone[name].end(), more.begin(), more.end());
    }
  }
  if (everyone.empty()) {
    throw InputError(fmt::format("{}: there is no row with a time below the header", paths));
  }
  if (std::ranges::all_of(everyone, [](const auto& person) { return person.second.empty(); })) {
    throw InputError(fmt::format("{}: every count of steps is 0 or missing", paths));
  }

  Cohort cohort;
  for (const auto& [name, minutes] : everyone) {
    cohort.people.push_back({.name = name});
  }
  std::vector<Tally> tallies(everyone.size());
  parallel_for(everyone.size(), threads, [&](std::size_t index) {
    Person& person = cohort.people[index];
    std::vector<StepMinute>& minutes = everyone.at(person.name);
    join_minutes(minutes, tallies[index]);
    if (mixes_clocks(minutes)) {
      throw InputError(fmt::format(
          "{}: the times of participant {} mix offsets from UTC within a day; set data.time_zone",
          paths, quote(person.name)));
    }
    person.days = worn_days(minutes, static_cast<int>(data.integer("min_wear_hours")));
  });
  for (const Tally& own : tallies) {
    tally += own;
  }
  cohort.notes = notes_on(tally, found);
  leave_out_short_records(cohort, paths, found.files_read, least_days);
  count_stray_dates(cohort);
  return cohort;
}

}  // namespace gridwalk::walking
