#pragma once

#include "engine/study/study.hpp"

namespace gridwalk::bedtime {

/// Writes an event log for each invented person, and `diary.csv` with their true times.
void synthesize(const SyntheticRequest& request);

/// The same at any size; the request's own is not used.
void synthesize_cohort(const SyntheticRequest& request, int people, int days);

}  // namespace gridwalk::bedtime
