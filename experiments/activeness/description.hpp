#pragma once

#include "engine/study/table.hpp"
#include "experiments/activeness/grid.hpp"

namespace gridwalk::activeness {

/// Pearson's r between each two signals, in units: for each person, and over all people's slots.
Table correlations_table(const Cohort& cohort);

/// Pearson's r between each person's signal and itself, at lags from one slot to a day.
Table autocorrelations_table(const Cohort& cohort);

}  // namespace gridwalk::activeness
