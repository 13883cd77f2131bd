#include "experiments/sedentary/studentlife.hpp"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/ranges.h>

#include "experiments/sedentary/education.hpp"
#include "experiments/sedentary/sensors.hpp"
#include "kernels/core/parallel.hpp"

namespace gridwalk::sedentary {
namespace {

namespace fs = std::filesystem;

/// A sensor's files are FOLDER/PREFIXperson.csv.
struct SensorFolder {
  Sensor sensor;
  std::string_view folder;
  std::string_view prefix;
};

constexpr auto sensor_folders = std::to_array<SensorFolder>({
    {Sensor::activity, "activity", "activity_"},
    {Sensor::audio, "audio", "audio_"},
    {Sensor::gps, "gps", "gps_"},
    {Sensor::wifi, "wifi_location", "wifi_location_"},
    {Sensor::charging, "phonecharge", "phonecharge_"},
    {Sensor::lock, "phonelock", "phonelock_"},
    {Sensor::dark, "dark", "dark_"},
    {Sensor::conversation, "conversation", "conversation_"},
    {Sensor::apps, "app_usage", "running_app_"},
    {Sensor::dining, "dinning", ""},  // so it is spelled there
    {Sensor::calendar, "calendar", "calendar_"},
});

struct Layout {
  std::map<std::string, SensorFiles> files_of_person;
  /// The files that are no one person's, by folder and name.
  std::map<std::string, fs::path> shared_files;

  const fs::path* shared(const std::string& name) const {
    const auto file = shared_files.find(name);
    return file == shared_files.end() ? nullptr : &file->second;
  }
};

/// A table of one's own may well be activity/activity_log.csv, so more must speak for the layout.
bool is_studentlife_activity(const fs::path& folder, std::string_view person) {
  const bool usual_id = person.size() > 1 && person[0] == 'u' &&
                        person.find_first_not_of("0123456789", 1) == std::string_view::npos;
  return usual_id || plain_name(folder.parent_path().filename().string()) == "sensing";
}

Layout find_layout(const DataOptions& options) {
  Layout layout;
  for (const InputFile& file : find_files(options.paths, {".csv", ".tsv", ".txt", ".json"})) {
    const fs::path folder = fs::absolute(file.path).lexically_normal().parent_path();
    const std::string folder_name = plain_name(folder.filename().string());
    const std::string name = bare_name(file.path);
    const auto match = std::ranges::find_if(sensor_folders, [&](const SensorFolder& sensor) {
      return plain_name(sensor.folder) == folder_name && name.size() > sensor.prefix.size() &&
             plain_name(name.substr(0, sensor.prefix.size())) == plain_name(sensor.prefix);
    });
    if (match == sensor_folders.end()) {
      layout.shared_files.emplace(folder_name + "/" + plain_name(name), file.path);
      continue;
    }
    const std::string person = name.substr(match->prefix.size());
    if (match->sensor != Sensor::activity || is_studentlife_activity(folder, person)) {
      layout.files_of_person[person][match->sensor].push_back(file.path);
    }
  }
  return layout;
}

void add_education(const Layout& layout, const DataOptions& options, Sources& sources,
                   Cohort& cohort) {
  const fs::path* enrolment = layout.shared("education/class");
  const fs::path* timetable = layout.shared("education/classinfo");
  if (enrolment != nullptr && timetable != nullptr) {
    const auto lessons = read_lessons(*enrolment, *timetable, options, sources);
    for (Person& person : cohort.people) {
      if (const auto own = lessons.find(plain_name(person.name)); own != lessons.end()) {
        person.sensors->lessons = own->second;
      }
    }
  }
  if (const fs::path* path = layout.shared("education/deadlines")) {
    auto deadlines = read_deadlines(*path, options, sources);
    for (Person& person : cohort.people) {
      person.sensors->deadlines = deadlines[plain_name(person.name)];
    }
  }
}

std::string coverage(const Layout& layout, const std::vector<Person>& people) {
  Texts counts;
  for (const SensorFolder& source : std::span(sensor_folders).subspan(1)) {
    const auto has_file = [&](const auto& entry) { return entry.second.contains(source.sensor); };
    counts.push_back(fmt::format("{} {}", source.folder,
                                 std::ranges::count_if(layout.files_of_person, has_file)));
  }
  const auto has_courses = [](const Person& person) { return person.sensors->lessons.has_value(); };
  const auto has_deadlines = [](const Person& person) {
    return !person.sensors->deadlines.empty();
  };
  return fmt::format(
      "People with each source, whose variables are missing for the others: {}, "
      "courses {}, deadlines {}.",
      fmt::join(counts, ", "), std::ranges::count_if(people, has_courses),
      std::ranges::count_if(people, has_deadlines));
}

}  // namespace

std::optional<Cohort> read_studentlife(DataOptions options, const std::vector<fs::path>& app_tables,
                                       Sources& sources, int threads) {
  Layout layout = find_layout(options);
  const std::size_t inactive = std::erase_if(layout.files_of_person, [](const auto& entry) {
    return !entry.second.contains(Sensor::activity);
  });
  if (layout.files_of_person.empty()) {
    return std::nullopt;
  }
  if (!options.zone) {
    options.zone.emplace("America/New_York");
  }
  AppDirectory apps;
  apps.add(builtin_apps());
  if (const fs::path* beside_logs = layout.shared("appusage/apps")) {
    apps.add(read_apps(read_table(*beside_logs, options, sources)));
  }
  for (const fs::path& path : app_tables) {
    apps.add(read_apps(read_table(path, options, sources)));
  }

  const std::vector<std::pair<std::string, SensorFiles>> people(layout.files_of_person.begin(),
                                                                layout.files_of_person.end());
  Cohort cohort{.people = std::vector<Person>(people.size())};
  parallel_for(people.size(), threads, [&](std::size_t index) {
    const auto& [name, files] = people[index];
    cohort.people[index] = read_person(name, files, apps, options, sources);
  });
  add_education(layout, options, sources, cohort);
  cohort.notes = {fmt::format("Read StudentLife's layout for {} people.", people.size()),
                  coverage(layout, cohort.people)};
  if (inactive > 0) {
    cohort.notes.push_back(
        fmt::format("Left out {} people who have other files but no activity file.", inactive));
  }
  return cohort;
}

}  // namespace gridwalk::sedentary
