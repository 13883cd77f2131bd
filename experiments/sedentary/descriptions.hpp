#pragma once

#include <vector>

#include "engine/study/table.hpp"
#include "experiments/sedentary/person.hpp"

namespace gridwalk::sedentary {

/// The tables `level_by_hour`, `level_by_day`, `apps` and `app_categories`.
std::vector<Table> describe_times_and_apps(const std::vector<Person>& people);

/// Only `level_by_hour`, which the report draws for every run. `gridwalk show` does not list it.
Table describe_hours(const std::vector<Person>& people);

}  // namespace gridwalk::sedentary
