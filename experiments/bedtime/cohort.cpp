#include "experiments/bedtime/cohort.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/ranges.h>

#include "experiments/bedtime/diary.hpp"
#include "experiments/bedtime/logs.hpp"
#include "experiments/toolkit/input/spans.hpp"
#include "kernels/core/parallel.hpp"

namespace gridwalk::bedtime {
namespace {

namespace fs = std::filesystem;

const Texts extensions{".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson"};

/// Minutes from midnight, of "18:00" or of a whole hour.
Minute time_of_day(const Options& data, std::string_view key) {
  const std::string& text = data.text(key);
  const auto time = parse_time(text.size() <= 2 ? text + ":00" : text);
  if (!time || time->date || time->offset) {
    throw InputError(
        fmt::format("data.{}: {} is no time of day, such as \"18:00\"", key, quote(text)));
  }
  return time->clock.value_or(0) / 60 % minutes_per_day;
}

Schedule schedule_of(const Options& data) {
  Schedule schedule{.border = time_of_day(data, "day_border")};
  if (data.has("predict_at")) {
    schedule.predict_at =
        (time_of_day(data, "predict_at") - schedule.border + minutes_per_day) % minutes_per_day;
  }
  return schedule;
}

/// Those of `data.diary`, or else the files that have the word in their names. No log is one.
std::vector<InputFile> take_diaries(const Options& data, std::vector<InputFile>& files) {
  const auto is_named_so = [](const InputFile& file) {
    return plain_name(bare_name(file.path)).contains("diary");
  };
  std::vector<InputFile> diaries;
  if (data.has("diary")) {
    const Texts& paths = data.texts("diary");
    diaries = find_files(std::vector<fs::path>(paths.begin(), paths.end()), extensions);
  } else {
    std::ranges::copy_if(files, std::back_inserter(diaries), is_named_so);
  }
  std::set<fs::path> taken;
  for (const InputFile& diary : diaries) {
    taken.insert(fs::canonical(diary.path));
  }
  std::erase_if(files, [&](const InputFile& file) {
    return is_named_so(file) || (data.has("diary") && taken.contains(fs::canonical(file.path)));
  });
  return diaries;
}

/// Whether the screen is woken less than half as often around `deepest` as over the whole day.
bool rests_at_night(const Sequences& sequences, Minute deepest) {
  const auto at_night = std::ranges::count_if(sequences.screen_off, [&](Span off) {
    const std::int64_t time = off.end - (deepest - reach);
    return time - minutes_per_day * floor_divide(time, minutes_per_day) < std::int64_t{2} * reach;
  });
  return 2 * at_night * minutes_per_day <= std::ssize(sequences.screen_off) * 2 * reach;
}

Events joined(std::vector<Events> pieces) {
  Events events = std::move(pieces.front());
  for (const Events& piece : std::span(pieces).subspan(1)) {
    events.insert(events.end(), piece.begin(), piece.end());
  }
  return events;
}

/// Those with no screen events stay without days.
std::vector<Person> make_people(Logs& logs, const Schedule& schedule,
                                const DetectorSetting& setting, int threads) {
  std::vector<std::pair<std::string, std::vector<Events>>> all(
      std::move_iterator(logs.pieces.begin()), std::move_iterator(logs.pieces.end()));
  std::vector<Person> people(all.size());
  std::vector<Irregularities> found(all.size());
  parallel_for(all.size(), threads, [&](std::size_t index) {
    auto& [name, pieces] = all[index];
    Events events = joined(std::move(pieces));
    if (std::ranges::none_of(events, [](const Event& event) { return event.code <= Code::lock; })) {
      return;
    }
    const Sequences sequences = to_sequences(std::move(events), schedule, found[index]);
    if (logs.presumed_utc && !rests_at_night(sequences, schedule.border + setting.deepest)) {
      throw InputError(fmt::format(
          "the log of {} has times since 1970, and its quiet hours are not at night in UTC; set "
          "data.time_zone, as to \"America/New_York\"",
          quote(name)));
    }
    people[index] = make_person(name, sequences, schedule, setting);
  });
  for (const Irregularities& own : found) {
    logs.irregularities += own;
  }
  return people;
}

std::string describe_nights(const std::vector<Person>& people) {
  std::map<Dropped, std::int64_t> nights;
  std::int64_t empty_days = 0;
  for (const Person& person : people) {
    empty_days += person.days.back().date - person.days.front().date + 1 - std::ssize(person.days);
    for (const Day& day : person.days) {
      ++nights[day.night.dropped];
    }
  }
  std::string note = fmt::format("Detected {} nights of {} people. Days with no data: {}.",
                                 nights[Dropped::no], people.size(), empty_days);
  nights.erase(Dropped::no);
  Texts reasons;
  for (const auto& [dropped, count] : nights) {
    reasons.push_back(fmt::format("{} ({})", count, reason_for(dropped)));
  }
  return reasons.empty() ? note
                         : fmt::format("{} Nights dropped: {}.", note, fmt::join(reasons, ", "));
}

bool knows_no_offset(const Person& person) {
  const Clock& clock = person.detector.clock();
  return clock.offset_at(-never) == 0 && clock.offset_at(never) == 0;
}

DiaryDate diary_date_of(const std::string& name) {
  if (name == "bedtime") {
    return DiaryDate::bedtime;
  }
  return name == "morning" ? DiaryDate::morning : DiaryDate::evening;
}

DiaryKind diary_kind(const std::vector<Person>& people) {
  const auto has_times = [](const Person& person) {
    return std::ranges::any_of(person.days,
                               [](const Day& day) { return !std::isnan(day.diary.bedtime); });
  };
  return std::ranges::any_of(people, has_times) ? DiaryKind::times : DiaryKind::durations;
}

}  // namespace

Parameters detector_parameters() {
  const DetectorSetting usual;
  return {{.name = "deepest",
           .kind = Kind::integer,
           .fallback = std::int64_t{usual.deepest},
           .least = 0,
           .most = minutes_per_day},
          {.name = "scale", .kind = Kind::real, .fallback = usual.scale, .least = 0},
          {.name = "offset", .kind = Kind::real, .fallback = usual.offset, .least = 0}};
}

DetectorSetting detector_setting(const Setting& setting) {
  return {.deepest = static_cast<Minute>(setting.integer("deepest")),
          .scale = setting.real("scale"),
          .offset = setting.real("offset")};
}

Parameters cohort_options() {
  Parameters own = detector_parameters();
  own.insert(own.end(), {{.name = "diary", .kind = Kind::paths},
                         {.name = "diary_date",
                          .fallback = std::string("evening"),
                          .choices = {"evening", "morning", "bedtime"}},
                         {.name = "day_border", .fallback = std::string("12:00")},
                         {.name = "predict_at"}});
  return data_options(own);
}

Cohort read_cohort(const Options& data, Sources& sources, int threads) {
  DataOptions options = read_data_options(data, {event_role, screen_role, battery_role, start_role,
                                                 end_role, bedtime_role, wake_role, duration_role});
  Cohort cohort{.schedule = schedule_of(data)};
  std::vector<InputFile> files = find_files(options.paths, extensions);
  const DiaryRequest diaries{.files = take_diaries(data, files),
                             .schedule = cohort.schedule,
                             .dated_by = diary_date_of(data.text("diary_date")),
                             .threads = threads};
  if (!options.zone && is_studentlife(files)) {
    options.zone.emplace(studentlife_zone);
  }
  Logs logs = read_logs(std::move(files), options, sources, threads);
  cohort.people = make_people(logs, cohort.schedule, detector_setting(data), threads);
  const std::size_t screenless =
      std::erase_if(cohort.people, [](const Person& person) { return person.days.empty(); });
  if (cohort.people.empty()) {
    throw InputError(fmt::format("{}: there are no screen events, so there is no night to detect",
                                 fmt::join(data.texts("path"), ", ")));
  }

  Texts& notes = cohort.notes = std::move(logs.notes);
  const Irregularities& found = logs.irregularities;
  notes.push_back(fmt::format(
      "Events: {} out of order, which were sorted; {} repeated and {} unpaired, which change "
      "nothing; {} without a time or a code.",
      found.unsorted, found.repeated, found.unpaired, found.incomplete));
  if (screenless > 0) {
    notes.push_back(fmt::format("Left out {} people who have no screen events.", screenless));
  }
  if (!options.zone && std::ranges::any_of(cohort.people, knows_no_offset)) {
    notes.emplace_back(logs.presumed_utc
                           ? "No data.time_zone was given, so all times are in UTC."
                           : "No data.time_zone was given, so times stand as written, with the "
                             "offset +00:00 and no clock changes.");
  }
  notes.push_back(describe_nights(cohort.people));
  if (!diaries.files.empty()) {
    notes.push_back(read_diaries(diaries, options, sources, cohort.people));
    cohort.diary = diary_kind(cohort.people);
  }
  return cohort;
}

}  // namespace gridwalk::bedtime
