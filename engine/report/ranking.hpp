#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/store/ledger.hpp"

namespace gridwalk {

/// Over the values that are not NaN. With too few of those, NaN.
struct Spread {
  double mean;
  /// With n - 1 below the line.
  double sd;
};

Spread spread_of(std::span<const double> values);

/// NaN if there is none of that name.
double score_in(const Scores& scores, std::string_view metric);

Spread score_over_folds(const TrialEntry& entry, std::string_view metric);
double mean_seconds(const TrialEntry& entry, Timing Outcome::* step);

/// Trials are compared only with those of the same target and split, which share this name.
std::string contest_of(const Trial& trial);

/// A trial's place in its contest.
struct Standing {
  const TrialEntry* entry = nullptr;
  /// Higher is better, whatever the metric. An undefined score is the lowest.
  double merit = 0;
  double train_seconds = 0;
};

double merit_of(double score, const Metric& metric);
Standing standing_of(const TrialEntry& entry, const Metric& metric);

/// Ties go to the trial of lower stated cost, then lower key: never to the clock or a label.
bool ranks_before(const Standing& one, const Standing& other);

/// Those that no other beats in merit without taking longer to train, fastest first.
std::vector<Standing> pareto_front(std::vector<Standing> standings);

}  // namespace gridwalk
