#include "engine/report/ranking.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace gridwalk {

Spread spread_of(std::span<const double> values) {
  double count = 0;
  double sum = 0;
  for (const double value : values) {
    if (!std::isnan(value)) {
      ++count;
      sum += value;
    }
  }
  const double mean = count > 0 ? sum / count : NAN;
  double squares = 0;
  for (const double value : values) {
    squares += std::isnan(value) ? 0 : (value - mean) * (value - mean);
  }
  return {.mean = mean, .sd = count > 1 ? std::sqrt(squares / (count - 1)) : NAN};
}

double score_in(const Scores& scores, std::string_view metric) {
  const auto found = scores.find(metric);
  return found == scores.end() ? NAN : found->second;
}

Spread score_over_folds(const TrialEntry& entry, std::string_view metric) {
  std::vector<double> scores;
  scores.reserve(entry.tasks.size());
  for (const auto& [fold, task] : entry.tasks) {
    scores.push_back(score_in(task.outcome.scores, metric));
  }
  return spread_of(scores);
}

double mean_seconds(const TrialEntry& entry, Timing Outcome::* step) {
  double sum = 0;
  for (const auto& [fold, task] : entry.tasks) {
    sum += (task.outcome.*step).wall_seconds;
  }
  return sum / entry.tasks.size();
}

std::string contest_of(const Trial& trial) {
  return to_text(trial.target) + '\n' + trial.shape.split;
}

double merit_of(double score, const Metric& metric) {
  if (std::isnan(score)) {
    return -HUGE_VAL;
  }
  return metric.higher_is_better ? score : -score;
}

Standing standing_of(const TrialEntry& entry, const Metric& metric) {
  return {.entry = &entry,
          .merit = merit_of(score_over_folds(entry, metric.name).mean, metric),
          .train_seconds = mean_seconds(entry, &Outcome::train)};
}

bool ranks_before(const Standing& one, const Standing& other) {
  const auto order = [](const Standing& standing) {
    const Trial& trial = standing.entry->trial;
    return std::tuple(-standing.merit, trial.shape.cost, trial.key);
  };
  return order(one) < order(other);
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
