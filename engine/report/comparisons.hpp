#pragma once

#include <vector>

#include "engine/report/ranking.hpp"
#include "engine/study/table.hpp"

namespace gridwalk {

/// Paired tests of each complete trial against the best of its contest, and against the best of
/// the contest's baselines, which are among `entries`.
Table comparisons_table(const std::vector<Contest>& contests,
                        const std::vector<const TrialEntry*>& entries, const Metric& metric);

/// For each contest, how much of the variance in score each parameter explains by itself.
Table importance_table(const std::vector<Contest>& contests, const Metric& metric);

}  // namespace gridwalk
