#pragma once

#include <vector>

#include "engine/report/ranking.hpp"
#include "engine/study/table.hpp"

namespace gridwalk {

/// For each contest, a score of the search as a whole that its picking cannot flatter: that of its
/// winner on the rows set aside or else, where no result steered it, the test scores of the trials
/// that did best on each fold's validation rows.
Table choosing_table(const std::vector<Contest>& contests,
                     const std::vector<const TrialEntry*>& entries, const RunRecord& run);

/// Sets the metric's column, and those of its deviation and interval.
void set_score(TableBuilder& table, const std::string& metric, const FoldMean& score);

}  // namespace gridwalk
