#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "experiments/sedentary/person.hpp"
#include "experiments/toolkit/input/table.hpp"

namespace gridwalk::sedentary {

/// Reads StudentLife's published layout, a person a thread. Gives nothing if the paths hold no
/// activity/activity_uNN.csv. `app_tables` add to the built-in names and categories of apps.
std::optional<Cohort> read_studentlife(DataOptions options,
                                       const std::vector<std::filesystem::path>& app_tables,
                                       Sources& sources, int threads, Purpose purpose);

}  // namespace gridwalk::sedentary
