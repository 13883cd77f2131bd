#include "experiments/toolkit/input/trackers.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "experiments/toolkit/input/apple_health.hpp"
#include "experiments/toolkit/input/fitbit.hpp"
#include "experiments/toolkit/input/json_records.hpp"
#include "experiments/toolkit/input/participants.hpp"
#include "kernels/core/parallel.hpp"

namespace gridwalk {
namespace {

namespace fs = std::filesystem;

bool is_xml_file(const fs::path& path) {
  return plain_extension(path) == "xml";
}

bool has_name(const fs::path& path, std::initializer_list<std::string_view> plain_names) {
  return std::ranges::contains(plain_names, plain_name(path.filename().string()));
}

fs::path full_path(const fs::path& path) {
  return fs::absolute(path).lexically_normal();
}

/// Where a file of an export lies.
struct ExportPlace {
  /// What names the person: the nearest folder that the export did not make, or a renamed file.
  fs::path owner;
  /// The outermost folder that holds nothing but the export; empty if there is none.
  fs::path extent;
};

/// The one folder in MyFitbitData has the account's real name. Several were put there by hand.
bool is_account_folder(const fs::path& folder) {
  const auto is_folder = [](const fs::directory_entry& entry) { return entry.is_directory(); };
  return has_name(folder.parent_path(), {"myfitbitdata"}) &&
         std::ranges::count_if(fs::directory_iterator(folder.parent_path()), is_folder) == 1;
}

bool is_made_by_export(const fs::path& folder) {
  return has_name(folder,
                  {"applehealthexport", "export", "takeout", "fitbit", "googlehealth",
                   "myfitbitdata", "globalexportdata", "physicalactivity", "usersiteexport"}) ||
         is_account_folder(folder);
}

ExportPlace place_of(const fs::path& file) {
  ExportPlace place{.owner = full_path(file).parent_path()};
  for (; is_made_by_export(place.owner); place.owner = place.owner.parent_path()) {
    // Fitbit's older archives put these, and many more, in a folder with the account's name.
    const bool is_one_of_many = has_name(place.owner, {"physicalactivity", "usersiteexport"});
    place.extent = is_one_of_many ? place.owner.parent_path() : place.owner;
  }
  const bool is_renamed = is_xml_file(file) && plain_name(bare_name(file)) != "export" &&
                          !has_name(full_path(file).parent_path(), {"applehealthexport"});
  if (is_renamed) {
    return {.owner = full_path(file).replace_filename(bare_name(file))};
  }
  return place;
}

bool lies_in(const fs::path& file, const std::set<fs::path>& folders) {
  for (fs::path up = full_path(file); up.has_relative_path(); up = up.parent_path()) {
    if (folders.contains(up)) {
      return true;
    }
  }
  return false;
}

/// Each export's zone, by its owner.
std::map<fs::path, Zone> profile_zones(const std::vector<fs::path>& files, Sources& sources) {
  std::map<fs::path, Zone> zones;
  for (const fs::path& file : files) {
    if (has_name(file, {"profilecsv"})) {
      if (const auto zone = read_fitbit_zone(file, sources)) {
        // It lies in a folder beside that of the measurements.
        zones.emplace(place_of(full_path(file).parent_path()).owner, *zone);
      }
    }
  }
  return zones;
}

double sum_of(const std::vector<Measurement>& totals) {
  return std::accumulate(totals.begin(), totals.end(), 0.0,
                         [](double sum, const Measurement& total) { return sum + total.value; });
}

/// What one file of an export gave.
struct ExportFile {
  std::string participant;
  Measurements measurements;
  std::size_t records = 0;
  std::size_t coarse_records = 0;
};

void refuse_if_coarse(const fs::path& path, std::vector<Measurement> steps, std::int64_t longest) {
  const auto is_coarse = [&](const Measurement& total) { return total.seconds > longest; };
  std::vector<Measurement> fine = steps;
  std::erase_if(fine, is_coarse);
  count_once(fine);
  count_once(steps);
  if (2 * sum_of(fine) >= sum_of(steps)) {
    return;
  }
  std::erase_if(steps, std::not_fn(is_coarse));
  const double hours =
      1.0 * std::ranges::max(steps, {}, &Measurement::value).seconds / seconds_per_hour;
  throw UnfitTable(
      fmt::format("{}: most of its steps are {}, and the study needs spans of at most {} minutes",
                  path.string(),
                  std::lround(hours) == 1 ? "hourly totals"
                  : std::abs(std::lround(hours) - 24) < 2
                      ? "daily totals"
                      : fmt::format("totals over {:.0f} minutes", 60 * hours),
                  longest / seconds_per_minute));
}

ExportFile keep_fine_totals(const fs::path& path, Measurements measurements, std::int64_t longest) {
  const auto is_coarse = [&](const Measurement& total) { return total.seconds > longest; };
  if (std::ranges::any_of(measurements.of(Quantity::steps), is_coarse)) {
    refuse_if_coarse(path, measurements.of(Quantity::steps), longest);
  }
  ExportFile file{.measurements = std::move(measurements)};
  for (std::vector<Measurement>& series : file.measurements.series) {
    file.records += series.size();
    file.coarse_records += std::erase_if(series, is_coarse);
  }
  return file;
}

void check_owners(const std::vector<InputFile>& files, const std::vector<ExportFile>& exports) {
  std::map<std::string, fs::path> owners;
  for (std::size_t index = 0; index < files.size(); ++index) {
    if (exports[index].participant.empty()) {
      continue;
    }
    const fs::path owner = place_of(files[index].path).owner;
    if (const std::string& name = exports[index].participant;
        name.starts_with("Takeout ") || name.starts_with("apple_health_export ") ||
        name.starts_with("MyFitbitData ")) {
      throw InputError(fmt::format(
          "{}: this may be another person's export or more of the same one's; put each person's "
          "files in a folder with their id",
          owner.string()));
    }
    const fs::path& first = owners.try_emplace(exports[index].participant, owner).first->second;
    if (first != owner) {
      throw InputError(fmt::format(
          "{} and {} hold exports under one name, so they may be of one person or two; set "
          "data.participant_pattern to find the person in the path, as '([^/]+)/Takeout/' does",
          first.string(), owner.string()));
    }
  }
}

void join_exports(std::vector<ExportFile>& files, Sources& sources, int threads,
                  TrackerData& data) {
  std::size_t coarse = 0;
  for (ExportFile& file : files) {
    data.records += file.records;
    coarse += file.coarse_records;
    for (std::size_t index = 0; file.records > 0 && index < file.measurements.series.size();
         ++index) {
      const std::vector<Measurement> more = std::move(file.measurements.series[index]);
      std::vector<Measurement>& all = data.exported[file.participant].series[index];
      all.insert(all.end(), more.begin(), more.end());
    }
  }
  std::vector<Measurements*> people;
  for (auto& [name, person] : data.exported) {
    people.push_back(&person);
    // Folders' names decide the folds, so a resume must see when they change.
    sources.add(name, name);
  }
  parallel_for(people.size(), threads, [&](std::size_t index) {
    count_once(people[index]->of(Quantity::steps));
    count_once(people[index]->of(Quantity::calories));
  });
  std::size_t repeated = data.records - coarse;
  for (const Measurements* person : people) {
    for (const std::vector<Measurement>& series : person->series) {
      repeated -= series.size();
    }
  }
  const auto note = [&](std::size_t count, std::string_view what) {
    if (count > 0) {
      data.notes.push_back(fmt::format("{}: {}.", what, count));
    }
  };
  note(people.size(), "People with an export of Fitbit or Apple Health");
  note(repeated, "Their totals left out as copies, or as another device counted more at that time");
  note(coarse, "Their totals left out for covering too long a span");
}

}  // namespace

TrackerFiles::TrackerFiles(const DataOptions& options) : options_(options) {
  std::set<fs::path> extents;
  std::vector<InputFile> found =
      find_files(options.paths, {".csv", ".tsv", ".txt", ".json", ".xml"});
  std::vector<bool> is_export;
  for (const InputFile& file : found) {
    is_export.push_back(is_xml_file(file.path) ? is_apple_health_file(file.path)
                                               : fitbit_quantity(file.path).has_value());
    if (is_export.back()) {
      extents.insert(place_of(file.path).extent);
    }
  }
  for (std::size_t index = 0; index < found.size(); ++index) {
    const InputFile& file = found[index];
    const bool is_table = !is_xml_file(file.path) && !is_json_file(file.path) &&
                          (extents.empty() || !lies_in(file.path, extents));
    if (is_export[index] || is_table || file.named) {
      files_.push_back(file);
    } else {
      others_.push_back(file.path);
    }
  }
}

TrackerData TrackerFiles::read(
    const ExportNeeds& needs, Sources& sources, int threads,
    const std::function<void(std::size_t, const TextTable&)>& read) const {
  const auto zones = options_.zone ? std::map<fs::path, Zone>() : profile_zones(others_, sources);
  std::vector<InputFile> files = files_;
  const std::size_t unread =
      others_.size() + std::erase_if(files, [&](const InputFile& file) {
        const auto quantity = fitbit_quantity(file.path);
        return quantity && !std::ranges::contains(needs.quantities, *quantity);
      });
  if (files.empty()) {
    throw InputError(fmt::format(
        "{}: there is no table, no export.xml of Apple Health, and no file of Fitbit's export that "
        "the study needs, such as steps-2024-01-15.json",
        options_.paths.front().string()));
  }
  std::vector<ExportFile> exports(files.size());
  std::vector<fs::path> named_by_path(files.size());
  const auto read_export = [&](const fs::path& path) {
    const fs::path owner = place_of(path).owner;
    const auto zone = zones.contains(owner) ? zones.at(owner) : options_.zone;
    ExportFile file = keep_fine_totals(
        path,
        is_xml_file(path) ? read_apple_health(path, needs.quantities, options_, sources)
                          : read_fitbit(path, zone, sources),
        needs.longest_span);
    file.participant = options_.participant_pattern.empty() ? owner.filename().string()
                                                            : participant_of_file(path, options_);
    return file;
  };
  TrackerData data;
  data.passed_over = for_each_file(files, threads, [&](std::size_t index) {
    const fs::path& path = files[index].path;
    if (is_xml_file(path) || fitbit_quantity(path)) {
      exports[index] = read_export(path);
      return;
    }
    const TextTable table(path, read_text(path), options_);
    read(index, table);
    sources.add(path, table.text());
    named_by_path[index] = table.find(participant_role) ? "" : path;
  });
  check_participants_of(named_by_path, options_, sources);
  if (options_.participant_pattern.empty()) {
    check_owners(files, exports);
  }
  data.files_read = files.size() - data.passed_over.size();
  for (const std::string& reason : data.passed_over) {
    data.notes.push_back(fmt::format("Passed over {}.", reason));
  }
  if (unread > 0) {
    data.notes.push_back(fmt::format(
        "Passed over {} files that are JSON or XML of another kind, or other parts of an export.",
        unread));
  }
  join_exports(exports, sources, threads, data);
  if (!options_.zone && std::ranges::any_of(files, is_xml_file, &InputFile::path)) {
    data.notes.emplace_back(
        "Apple Health stores no zone with a record, so its offsets may not be those of the time "
        "and place; data.time_zone sets the clock.");
  }
  return data;
}

}  // namespace gridwalk
