#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/study/trial.hpp"
#include "experiments/bedtime/cohort.hpp"
#include "experiments/toolkit/evaluation/problem.hpp"

namespace gridwalk::bedtime {

/// A night that is scored.
struct Case {
  const Person* person = nullptr;
  const Day* day = nullptr;
  Sleep truth;
};

/// The nights of one task, by person and date. All its trials share them.
struct Cases {
  std::vector<Case> nights;
  Observations observations;
};

/// The diary's nights, less those that the default detector drops.
Cases detection_cases(const Cohort& cohort);

/// The nights that can be predicted. The truth is the diary if that has times, and else the default
/// detector.
Cases prediction_cases(const Cohort& cohort);

/// An earlier night is known, and this one had not begun when it would be predicted.
bool can_be_predicted(const Day& day, const Sleep& sleep, const Schedule& schedule);

/// With a diary of durations alone, the error in duration ranks the trials.
std::vector<Metric> sleep_metrics(DiaryKind diary);

/// An estimate with no duration is a night that was not found, and is scored as `plain_guess`, so
/// that no setting gains by dropping hard nights.
Scores score_sleep(const Cases& cases, const Rows& rows, const std::vector<Sleep>& estimates);

}  // namespace gridwalk::bedtime
