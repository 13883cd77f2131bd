#pragma once

#include <functional>
#include <span>

#include "engine/study/table.hpp"
#include "experiments/activeness/models.hpp"
#include "experiments/activeness/sweeps.hpp"

namespace gridwalk::activeness {

/// Each sweep's trials with their lengths, and their scores over all people's values together.
Table sweeps_table(std::span<const CompleteTrial> trials, std::span<const Sweep> sweeps);

/// Each trial's scores for each person and signal.
Table people_table(std::span<const CompleteTrial> trials, const Cohort& cohort);

/// How well each trial finds windows of low activeness, over all people's windows together.
Table low_activeness_table(std::span<const CompleteTrial> trials);

/// A row for each forecast value, in units. `case_of` takes a trial and a fold.
Table predictions_table(std::span<const CompleteTrial> trials,
                        const std::function<Case(const Trial&, int)>& case_of);

/// A row for each window and signal, in units. A case's place is its fold.
Table windows_table(std::span<const Case> cases);

}  // namespace gridwalk::activeness
