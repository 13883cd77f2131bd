#pragma once

#include "engine/study/parameter.hpp"
#include "engine/study/sources.hpp"
#include "experiments/sedentary/person.hpp"

namespace gridwalk::sedentary {

/// The keys of [data].
Parameters cohort_options();

/// From StudentLife's layout if the paths hold it, and else from activity tables.
Cohort read_cohort(const Options& data, Sources& sources, int threads);

}  // namespace gridwalk::sedentary
