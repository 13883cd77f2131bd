#pragma once

#include <span>
#include <vector>

#include "experiments/patterns/rows.hpp"

namespace gridwalk::patterns {

/// `person_shares`: how each person's weeks of a year divide among the weekly clusters.
/// `year_shares`: the mean of those shares in each yearly cluster.
/// For each model, they use the trials whose k is nearest to the paper's: 6 for weeks, 7 for years.
std::vector<Table> share_tables(const Cohort& cohort, std::span<const Grouping> groupings);

}  // namespace gridwalk::patterns
