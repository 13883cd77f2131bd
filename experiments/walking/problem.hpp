#pragma once

#include <cstdint>
#include <vector>

#include "experiments/toolkit/evaluation/problem.hpp"
#include "experiments/walking/cohort.hpp"

namespace gridwalk::walking {

inline constexpr int history_days = 35;
/// The label covers a row's own hour and the next two.
inline constexpr int label_hours = 3;

/// What becomes of a row whose label reaches into a day that was not worn.
enum class MissingDays { drop, no_walk };

/// Will there be a walk in the next three hours? A row's time is the start of the first.
class WalkProblem : public Problem {
 public:
  /// To cover all is to have every hour of each worn day and of the day after it.
  WalkProblem(const std::vector<Person>& people, MissingDays missing_days,
              Coverage coverage = Coverage::labelled);

  const Observations& observations() const override { return observations_; }

  /// The hour, and then all that the rows of one person's day share: the date and the history.
  Inputs inputs(const Setting& setting) const override;

  /// `hour_of_day`: the training rows' rate at that hour. `own_hour_of_day`: the rate at that hour
  /// in the row's own history, shrunk towards the former.
  FittedBaseline fit_baseline(std::string_view name, const Rows& training) const override;

 private:
  double own_rate(std::uint32_t row, double usual_rate) const;

  Observations observations_;
  Variable hour_;
  std::vector<std::uint32_t> hour_of_row_;
  /// These have an entry for each day of each person. The history runs from its oldest hour.
  std::vector<Variable> calendar_;
  std::vector<Variable> history_;
  std::vector<std::uint32_t> day_of_row_;
};

}  // namespace gridwalk::walking
