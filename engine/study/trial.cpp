#include "engine/study/trial.hpp"

#include <cmath>

namespace gridwalk {

double score_in(const Scores& scores, std::string_view metric) {
  const auto found = scores.find(metric);
  return found == scores.end() ? NAN : found->second;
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

bool Pruning::passes(std::int64_t rung, const Scores& scores, RungLosses& curve) const {
  curve[rung] = -merit_of(score_in(scores, metric.name), metric);
  return curve[rung] <= worst_allowed.at(rung);
}

}  // namespace gridwalk
