#pragma once

#include <span>
#include <vector>

#include "experiments/patterns/rows.hpp"
#include "kernels/stats/association.hpp"

namespace gridwalk::patterns {

/// Who is in each cluster and what they do. Adds columns to `clusters`, which has a row for each
/// cluster of each grouping, and gives `cluster_ages`, `cluster_genders`, `gender_tests` and
/// `cluster_activities`. A table is empty if the data lacks what it needs.
std::vector<Table> describe_clusters(const Cohort& cohort, std::span<const Grouping> groupings,
                                     Table& clusters, const PermutationOptions& options);

}  // namespace gridwalk::patterns
