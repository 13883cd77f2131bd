#pragma once

#include "experiments/sedentary/person.hpp"
#include "experiments/toolkit/input/table.hpp"

namespace gridwalk::sedentary {

/// Reads tables of participant, time and activity. Every further column is a context, as far as
/// `inputs`, `ignore` and `categorical` in `data` allow.
Cohort read_activity_table(const DataOptions& options, const Options& data, Sources& sources,
                           int threads);

}  // namespace gridwalk::sedentary
