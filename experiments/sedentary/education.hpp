#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "experiments/sedentary/person.hpp"
#include "experiments/toolkit/input/table.hpp"

namespace gridwalk::sedentary {

// These tables are typed by hand, so people are keyed by their `plain_name`.

/// Each person's lessons, from class.csv (a person and their courses on each row) and
/// class_info.json (each course's building and weekly periods).
std::map<std::string, std::vector<Lesson>> read_lessons(const std::filesystem::path& enrolment,
                                                        const std::filesystem::path& timetable,
                                                        const DataOptions& options,
                                                        Sources& sources);

/// Each person's deadlines, from deadlines.csv (a count for each person and day). The file gives
/// no hour, so work is due at the end of its day.
std::map<std::string, std::vector<Minute>> read_deadlines(const std::filesystem::path& path,
                                                          const DataOptions& options,
                                                          Sources& sources);

}  // namespace gridwalk::sedentary
