#include "engine/report/choosing.hpp"

#include <algorithm>
#include <cmath>

namespace gridwalk {
namespace {

/// The tasks whose scores stand for a search, with their trials.
struct Choice {
  std::string method;
  Integers trials;
  std::vector<const Outcome*> outcomes;
};

/// Higher is better. Where the first metric is undefined, as AUC is on rows of one class, the
/// others decide in turn.
std::vector<double> merits_of(const Scores& validation, const std::vector<Metric>& metrics) {
  const bool is_defined = !std::isnan(score_in(validation, metrics.front().name));
  std::vector<double> merits;
  for (const Metric& metric : std::span(metrics).first(is_defined ? 1 : metrics.size())) {
    merits.push_back(merit_of(score_in(validation, metric.name), metric));
  }
  return merits;
}

Choice choose_by_validation(const Contest& contest, const std::vector<Metric>& metrics) {
  Choice choice{.method = "validation"};
  for (int fold = 0; fold < contest.front()->trial.shape.folds; ++fold) {
    std::map<std::vector<double>, std::vector<Standing>> by_merits;
    for (const TrialEntry* entry : contest) {
      const auto task = entry->tasks.find(fold);
      if (task != entry->tasks.end() && !task->second.outcome.validation.empty()) {
        by_merits[merits_of(task->second.outcome.validation, metrics)].push_back({entry});
      }
    }
    if (by_merits.empty()) {
      return {};
    }
    const TrialEntry& chosen = *std::ranges::min(by_merits.rbegin()->second, ranks_before).entry;
    choice.trials.push_back(chosen.trial.number);
    choice.outcomes.push_back(&chosen.tasks.at(fold).outcome);
  }
  return choice;
}

Choice choose_winner(const Contest& contest, const Metric& metric) {
  const TrialEntry& winner = *winner_of(contest, metric);
  if (!winner.final_task || !winner.final_task->error.empty()) {
    return {};
  }
  return {"set_aside", {winner.trial.number}, {&winner.final_task->outcome}};
}

FoldMean score_of(const Choice& choice, const Metric& metric, const Trial& trial) {
  std::vector<double> scores;
  scores.reserve(choice.outcomes.size());
  for (const Outcome* outcome : choice.outcomes) {
    scores.push_back(score_in(outcome->scores, metric.name));
  }
  return {scores, trial.shape.overlap()};
}

}  // namespace

Table choosing_table(const std::vector<Contest>& contests,
                     const std::vector<const TrialEntry*>& entries, const RunRecord& run) {
  const Metric& ranking = run.metrics.front();
  const std::map<std::string, Contest> baselines = baselines_in(entries);
  TableBuilder table("choosing");
  for (const Contest& contest : contests) {
    const Choice choice = run.is_steered ? choose_winner(contest, ranking)
                                         : choose_by_validation(contest, run.metrics);
    if (choice.trials.empty()) {
      continue;
    }
    const Trial& first = contest.front()->trial;
    table.row().set("target", to_text(first.target)).set(first.target);
    table.set("split", first.shape.split).set("method", choice.method);
    table.set("candidates", std::ssize(contest)).set("chosen", choice.trials);
    double baseline = NAN;
    if (const auto rivals = baselines.find(contest_of(first)); rivals != baselines.end()) {
      baseline = run.is_steered
                     ? score_of(choose_winner(rivals->second, ranking), ranking, first).mean()
                     : score_over_folds(*winner_of(rivals->second, ranking), ranking.name).mean();
    }
    table.set("baseline_score", baseline);
    for (const Metric& metric : run.metrics) {
      set_score(table, metric.name, score_of(choice, metric, first));
    }
  }
  return table.finish();
}

void set_score(TableBuilder& table, const std::string& metric, const FoldMean& score) {
  table.set(metric, score.mean()).set(metric + "_sd", score.sd());
  const double margin = score.margin();
  table.set(metric + "_low", score.mean() - margin).set(metric + "_high", score.mean() + margin);
}

}  // namespace gridwalk
