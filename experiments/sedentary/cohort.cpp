#include "experiments/sedentary/cohort.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "engine/store/file.hpp"
#include "experiments/sedentary/activity_table.hpp"
#include "experiments/sedentary/logs.hpp"
#include "experiments/sedentary/studentlife.hpp"
#include "experiments/sedentary/surveys.hpp"
#include "experiments/toolkit/input/frame.hpp"

namespace gridwalk::sedentary {
namespace {

void refuse_keys(const Options& data, const Texts& keys, std::string_view input) {
  for (const std::string& key : keys) {
    if (data.has(key)) {
      throw InputError(fmt::format("data.{} does not apply, since the data is {}", key, input));
    }
  }
}

std::vector<std::filesystem::path> files_under(const Options& data, std::string_view key) {
  std::vector<std::filesystem::path> files;
  if (data.has(key)) {
    const std::vector<std::filesystem::path> paths(data.texts(key).begin(), data.texts(key).end());
    for (const InputFile& file : find_files(paths)) {
      files.push_back(file.path);
    }
  }
  return files;
}

Cohort read_people(const Options& data, Sources& sources, int threads, Purpose purpose) {
  const DataOptions options = cohort_format(data);
  const Texts app_tables = data.has("apps") ? data.texts("apps") : Texts();
  if (auto cohort = read_studentlife(options, {app_tables.begin(), app_tables.end()}, sources,
                                     threads, purpose)) {
    refuse_keys(data, {"inputs", "ignore", "categorical", "participant_pattern"},
                "in StudentLife's layout");
    return std::move(*cohort);
  }
  refuse_keys(data, {"apps"}, "not in StudentLife's layout");
  return read_activity_table(options, data, sources, threads);
}

}  // namespace

Parameters cohort_options() {
  return data_options(input_column_options({{.name = "apps", .kind = Kind::paths},
                                            {.name = "places", .kind = Kind::paths},
                                            {.name = "surveys", .kind = Kind::paths}}));
}

DataOptions cohort_format(const Options& data) {
  return read_data_options(data, {activity_role, audio_role, start_role, end_role, wave_role});
}

Cohort read_cohort(const Options& data, Sources& sources, int threads, Purpose purpose) {
  Cohort cohort = read_people(data, sources, threads, purpose);
  std::ranges::copy(files_under(data, "places"), std::back_inserter(cohort.place_tables));
  if (data.has("surveys")) {
    cohort.surveys = files_under(data, "surveys");
  }
  // Every part has the same sources, so that one can be added to the result file of another.
  for (const auto* files : {&cohort.place_tables, &cohort.surveys}) {
    for (const std::filesystem::path& path : *files) {
      sources.add(path, read_whole_file(path));
    }
  }
  return cohort;
}

}  // namespace gridwalk::sedentary
