#pragma once

#include "engine/study/parameter.hpp"
#include "engine/study/sources.hpp"
#include "experiments/sedentary/person.hpp"
#include "experiments/toolkit/input/data_options.hpp"

namespace gridwalk::sedentary {

/// The keys of [data].
Parameters cohort_options();

/// How the cohort's files are to be read.
DataOptions cohort_format(const Options& data);

/// From StudentLife's layout if the paths hold it, and else from activity tables.
Cohort read_cohort(const Options& data, Sources& sources, int threads,
                   Purpose purpose = Purpose::prediction);

}  // namespace gridwalk::sedentary
