#pragma once

#include "engine/study/study.hpp"

namespace gridwalk::patterns {

/// Writes people.csv and a year of app logs, one row for each activity. At paper size they give
/// 30,804 years and, with `missing_days = "zero"`, 1,059,201 weeks.
///
/// Planted: the paper's seven kinds of year in its shares for each gender, and people who walk more
/// at weekends or on weekdays. The kinds overlap widely; steps are skewed, and there are unrecorded
/// days, round numbers typed in by hand, activities with no steps and rows that were uploaded
/// twice.
void synthesize(const SyntheticRequest& request);

}  // namespace gridwalk::patterns
