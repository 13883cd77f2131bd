#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/store/ledger.hpp"
#include "kernels/stats/folds.hpp"

namespace gridwalk {

std::vector<double> fold_scores(const TrialEntry& entry, std::string_view metric);
FoldMean score_over_folds(const TrialEntry& entry, std::string_view metric);
double mean_seconds(const TrialEntry& entry, Timing Outcome::* step);

/// Complete trials of one target and split.
using Contest = std::vector<const TrialEntry*>;

/// Without their baselines, in the order of first appearance.
std::vector<Contest> contests_in(const std::vector<const TrialEntry*>& entries);
/// By the name of the contest.
std::map<std::string, Contest> baselines_in(const std::vector<const TrialEntry*>& entries);

/// A trial's place in its contest.
struct Standing {
  const TrialEntry* entry = nullptr;
  double merit = 0;
  double train_seconds = 0;
};

Standing standing_of(const TrialEntry& entry, const Metric& metric);
std::vector<Standing> standings_of(const Contest& contest, const Metric& metric);
const TrialEntry* winner_of(const Contest& contest, const Metric& metric);

/// Ties go to the trial of lower stated cost, then lower key: never to the clock or a label.
bool ranks_before(const Standing& one, const Standing& other);

/// Those that no other beats in merit without taking longer to train, fastest first.
std::vector<Standing> pareto_front(std::vector<Standing> standings);

}  // namespace gridwalk
