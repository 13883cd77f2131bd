#pragma once

#include "engine/study/study.hpp"

namespace gridwalk::table {

/// Writes visits.csv: weekly visits to a clinic, and whether each `outcome` was a relapse.
/// It depends on sleep, steps, age and clinic, and on the person, but not on `weather`.
void synthesize(const SyntheticRequest& request);

}  // namespace gridwalk::table
