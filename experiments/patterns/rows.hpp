#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "experiments/patterns/cohort.hpp"
#include "experiments/toolkit/clustering/data.hpp"

namespace gridwalk::patterns {

/// Which weeks with unrecorded days are kept. In those, such days count as 0.
enum class MissingDays {
  zero,  ///< all
  trim,  ///< those that lie within a person's first and last recorded day
  drop,  ///< none
};

/// A week or a calendar year of one person, with at least one recorded day.
struct Period {
  std::uint32_t person;
  std::int32_t start;
  std::int32_t length;
  std::span<const Day> days;
};

/// Periods in order of person and time, and a row of daily steps for each.
struct Rows {
  std::vector<Period> periods;
  ClusterData data;
};

/// A clustering, with the periods that it labels.
struct Grouping {
  const Clustering* clustering;
  const Rows* rows;
};

std::int32_t monday_of(std::int32_t day);
int year_of(std::int32_t day);

std::vector<Period> find_weeks(const Cohort& cohort, MissingDays missing_days);

/// Monday to Sunday.
Rows weekly_rows(const Cohort& cohort, MissingDays missing_days, int threads);

/// By the day of the year, so the last column is 0 unless it is a leap year.
Rows yearly_rows(const Cohort& cohort, int threads);

}  // namespace gridwalk::patterns
