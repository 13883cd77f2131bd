#include "engine/report/ranking.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace gridwalk {

std::vector<double> fold_scores(const TrialEntry& entry, std::string_view metric) {
  std::vector<double> scores;
  scores.reserve(entry.tasks.size());
  for (const auto& [fold, task] : entry.tasks) {
    scores.push_back(score_in(task.outcome.scores, metric));
  }
  return scores;
}

FoldMean score_over_folds(const TrialEntry& entry, std::string_view metric) {
  return {fold_scores(entry, metric), entry.trial.shape.overlap()};
}

double mean_seconds(const TrialEntry& entry, Timing Outcome::* step) {
  double sum = 0;
  for (const auto& [fold, task] : entry.tasks) {
    sum += (task.outcome.*step).wall_seconds;
  }
  return sum / entry.tasks.size();
}

Standing standing_of(const TrialEntry& entry, const Metric& metric) {
  return {.entry = &entry,
          .merit = merit_of(score_over_folds(entry, metric.name).mean(), metric),
          .train_seconds = mean_seconds(entry, &Outcome::train)};
}

bool ranks_before(const Standing& one, const Standing& other) {
  const auto order = [](const Standing& standing) {
    const Trial& trial = standing.entry->trial;
    return std::tuple(-standing.merit, trial.shape.cost, trial.key);
  };
  return order(one) < order(other);
}

std::vector<Contest> contests_in(const std::vector<const TrialEntry*>& entries) {
  std::vector<Contest> contests;
  std::map<std::string, std::size_t> positions;
  for (const TrialEntry* entry : entries) {
    if (entry->state() == TrialState::complete && !entry->trial.is_baseline) {
      const auto [position, is_new] = positions.emplace(contest_of(entry->trial), contests.size());
      if (is_new) {
        contests.emplace_back();
      }
      contests[position->second].push_back(entry);
    }
  }
  return contests;
}

std::map<std::string, Contest> baselines_in(const std::vector<const TrialEntry*>& entries) {
  std::map<std::string, Contest> baselines;
  for (const TrialEntry* entry : entries) {
    if (entry->trial.is_baseline && entry->state() == TrialState::complete) {
      baselines[contest_of(entry->trial)].push_back(entry);
    }
  }
  return baselines;
}

std::vector<Standing> standings_of(const Contest& contest, const Metric& metric) {
  std::vector<Standing> standings;
  standings.reserve(contest.size());
  for (const TrialEntry* entry : contest) {
    standings.push_back(standing_of(*entry, metric));
  }
  return standings;
}

const TrialEntry* winner_of(const Contest& contest, const Metric& metric) {
  return std::ranges::min(standings_of(contest, metric), ranks_before).entry;
}

std::vector<Standing> pareto_front(std::vector<Standing> standings) {
  std::ranges::sort(standings, {}, [](const Standing& standing) {
    return std::pair(standing.train_seconds, -standing.merit);
  });
  std::vector<Standing> front;
  double best = -HUGE_VAL;
  for (const Standing& standing : standings) {
    if (standing.merit > best) {
      best = standing.merit;
      front.push_back(standing);
    }
  }
  return front;
}

}  // namespace gridwalk
