#include "experiments/sedentary/cohort.hpp"

#include <utility>

#include <fmt/format.h>

#include "experiments/sedentary/activity_table.hpp"
#include "experiments/sedentary/logs.hpp"
#include "experiments/sedentary/studentlife.hpp"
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

}  // namespace

Parameters cohort_options() {
  return data_options(input_column_options({{.name = "apps", .kind = Kind::paths}}));
}

Cohort read_cohort(const Options& data, Sources& sources, int threads) {
  const DataOptions options =
      read_data_options(data, {activity_role, audio_role, start_role, end_role});
  const Texts app_tables = data.has("apps") ? data.texts("apps") : Texts();
  if (auto cohort =
          read_studentlife(options, {app_tables.begin(), app_tables.end()}, sources, threads)) {
    refuse_keys(data, {"inputs", "ignore", "categorical", "participant_pattern"},
                "in StudentLife's layout");
    return std::move(*cohort);
  }
  refuse_keys(data, {"apps"}, "not in StudentLife's layout");
  return read_activity_table(options, data, sources, threads);
}

}  // namespace gridwalk::sedentary
