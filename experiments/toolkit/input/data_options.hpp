#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/study/parameter.hpp"
#include "experiments/toolkit/input/cells.hpp"
#include "experiments/toolkit/input/time_text.hpp"
#include "experiments/toolkit/input/zone.hpp"

namespace gridwalk {

/// What a column is for.
struct Role {
  /// Its key in `data.columns`.
  std::string_view name;
  /// Separated by spaces, the likeliest first. Letter case and punctuation do not count.
  std::string_view usual_names;
};

inline constexpr Role participant_role{
    "participant",
    "participant participant_id subject subject_id user user_id user_index uid person person_id "
    "patient patient_id respondent respondent_id subj subj_id student_id individual_id "
    "participant_no participant_number participant_code participant_identifier subject_no "
    "subject_number subject_code subject_identifier patient_no patient_number patient_code "
    "pid device_id id"};
inline constexpr Role time_role{
    "time",
    "timestamp date_time time local_time activity_minute activity_hour steps_utime_local epoch"};
inline constexpr Role date_role{"date", "date activity_date activity_day calendar_date day"};

/// The keys of `[data]` that all studies share.
struct DataOptions {
  std::vector<std::filesystem::path> paths;
  /// The name of the column for each role, where it is not a usual one.
  std::map<std::string, std::string, std::less<>> columns;
  std::optional<Zone> zone;
  /// Where these two are not set, each file must show them itself.
  std::optional<DateOrder> date_order;
  std::optional<DecimalMark> decimal_mark;
  /// A regular expression that finds the participant in a file's name: its first group, if any.
  std::string participant_pattern;
};

/// For a StudyDefinition: `time_zone`, `date_order` and `decimal_mark`, then the study's own keys.
Parameters format_options(const Parameters& own = {});
/// Also `columns` and `participant_pattern`, for a study that finds its columns by their roles.
Parameters data_options(const Parameters& own = {});

/// `roles` are the keys that `data.columns` may hold, besides participant, time and date.
DataOptions read_data_options(const Options& data, const std::vector<Role>& roles = {});

}  // namespace gridwalk
