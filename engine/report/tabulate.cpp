#include "engine/report/tabulate.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_set>

#include <fmt/ranges.h>

#include "engine/report/ranking.hpp"
#include "engine/store/schema.hpp"

namespace gridwalk {
namespace {

using Entries = std::vector<const TrialEntry*>;
using Metrics = std::vector<Metric>;

/// The complete trials of each contest, without its baselines, in the order of first appearance.
std::vector<Entries> contests_in(const Entries& entries) {
  std::vector<Entries> contests;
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

std::unordered_set<const TrialEntry*> on_front(const std::vector<Entries>& contests,
                                               const Metric& metric) {
  std::unordered_set<const TrialEntry*> members;
  for (const Entries& contest : contests) {
    std::vector<Standing> standings;
    for (const TrialEntry* entry : contest) {
      standings.push_back(standing_of(*entry, metric));
    }
    for (const Standing& standing : pareto_front(standings)) {
      members.insert(standing.entry);
    }
  }
  return members;
}

void set_spread(TableBuilder& table, const Metric& metric, const Spread& spread) {
  table.set(metric.name, spread.mean).set(metric.name + "_sd", spread.sd);
}

void add_trial(TableBuilder& table, const TrialEntry& entry, const Metrics& metrics, bool front) {
  const Trial& trial = entry.trial;
  const bool is_complete = entry.state() == TrialState::complete;
  table.row().set("trial", trial.number).set("state", std::string(to_text(entry.state())));
  table.set("block", trial.block).set("target", to_text(trial.target));
  table.set("split", trial.shape.split).set(trial.setting);
  table.set("baseline", trial.is_baseline).set("rows", trial.shape.rows);
  for (const Metric& metric : metrics) {
    set_spread(table, metric,
               is_complete ? score_over_folds(entry, metric.name) : Spread{NAN, NAN});
  }
  table.set("train_seconds", is_complete ? mean_seconds(entry, &Outcome::train) : NAN);
  table.set("predict_seconds", is_complete ? mean_seconds(entry, &Outcome::predict) : NAN);
  table.set("front", front).set("error", entry.reason());
}

void add_task(TableBuilder& table, const Trial& trial, const TaskRecord& task,
              const Metrics& metrics) {
  const Outcome& outcome = task.outcome;
  const Placement& place = task.placement;
  table.row().set("trial", trial.number).set("fold", std::int64_t{task.fold});
  table.set("state", std::string(task.error.empty() ? "complete" : "failed"));
  for (const Metric& metric : metrics) {
    table.set(metric.name, score_in(outcome.scores, metric.name));
  }
  table.set("validation_score", score_in(outcome.validation, metrics.front().name));
  table.set("train_seconds", outcome.train.wall_seconds);
  table.set("train_cpu_seconds", outcome.train.cpu_seconds);
  table.set("predict_seconds", outcome.predict.wall_seconds);
  table.set("predict_cpu_seconds", outcome.predict.cpu_seconds);
  table.set("started", task.started).set("task_seconds", task.seconds);
  table.set("train_rows", outcome.train_rows).set("test_rows", outcome.test_rows);
  table.set("epochs", outcome.epochs).set("iterations", outcome.iterations);
  table.set("rank", std::int64_t{place.rank}).set("host", place.host).set("cpu", place.cpu);
  table.set("instruction_set", place.instruction_set).set("threads", std::int64_t{place.threads});
  table.set("beside", std::int64_t{place.beside}).set("error", task.error);
}

/// Higher is better. Where the first metric is undefined, as AUC is on rows of one class, the
/// others decide in turn.
std::vector<double> merits_of(const Scores& validation, const Metrics& metrics) {
  const bool is_defined = !std::isnan(score_in(validation, metrics.front().name));
  std::vector<double> merits;
  for (const Metric& metric : std::span(metrics).first(is_defined ? 1 : metrics.size())) {
    merits.push_back(merit_of(score_in(validation, metric.name), metric));
  }
  return merits;
}

/// For each fold, the trial that did best on its validation rows. Empty if a fold has none.
Entries choose_by_validation(const Entries& contest, const Metrics& metrics) {
  Entries chosen;
  for (int fold = 0; fold < contest.front()->trial.shape.folds; ++fold) {
    std::map<std::vector<double>, std::vector<Standing>> by_merits;
    for (const TrialEntry* entry : contest) {
      const Scores& validation = entry->tasks.at(fold).outcome.validation;
      if (!validation.empty()) {
        by_merits[merits_of(validation, metrics)].push_back({.entry = entry, .merit = 0});
      }
    }
    if (by_merits.empty()) {
      return {};
    }
    chosen.push_back(std::ranges::min(by_merits.rbegin()->second, ranks_before).entry);
  }
  return chosen;
}

void add_choosing(TableBuilder& table, const Entries& contest, const Metrics& metrics) {
  const Entries chosen = choose_by_validation(contest, metrics);
  if (chosen.empty()) {
    return;
  }
  const Trial& first = contest.front()->trial;
  Integers numbers;
  for (const TrialEntry* entry : chosen) {
    numbers.push_back(entry->trial.number);
  }
  table.row()
      .set("target", to_text(first.target))
      .set(first.target)
      .set("split", first.shape.split);
  table.set("candidates", std::ssize(contest)).set("chosen", numbers);
  for (const Metric& metric : metrics) {
    std::vector<double> scores;
    for (int fold = 0; const TrialEntry* entry : chosen) {
      scores.push_back(score_in(entry->tasks.at(fold++).outcome.scores, metric.name));
    }
    set_spread(table, metric, spread_of(scores));
  }
}

std::vector<Table> describe_run(const RunRecord& run) {
  TableBuilder metrics("metrics");
  for (const Metric& metric : run.metrics) {
    metrics.row().set("name", metric.name);
    metrics.set("better", std::string(metric.higher_is_better ? "higher" : "lower"));
  }
  TableBuilder sources("sources");
  for (const Source& source : run.sources) {
    sources.row().set("file", source.name).set("bytes", static_cast<std::int64_t>(source.bytes));
    sources.set("xxh3", fmt::format("{:016x}", source.hash));
  }
  return {metrics.finish(), sources.finish(), Table{"notes", {{"note", run.notes}}}};
}

}  // namespace

Results tabulate(const Ledger& ledger) {
  const RunRecord& run = ledger.run().value();
  Entries entries = ledger.trials();
  std::erase_if(entries,
                [](const auto* entry) { return entry->state() == TrialState::unfinished; });
  const std::vector<Entries> contests = contests_in(entries);
  const auto front = on_front(contests, run.metrics.front());

  TableBuilder trials("trials");
  trials.declare("trial", 0L);
  for (const char* column : {"state", "block", "target", "split", "model"}) {
    trials.declare(column, std::string());
  }
  // The parameters stand together, between `model` and `baseline`.
  for (const TrialEntry* entry : entries) {
    for (const auto& [name, value] : entry->trial.setting.values) {
      trials.declare(name, value);
    }
  }
  TableBuilder tasks("tasks");
  for (const TrialEntry* entry : entries) {
    add_trial(trials, *entry, run.metrics, front.contains(entry));
    for (const auto& [fold, task] : entry->tasks) {
      add_task(tasks, entry->trial, task, run.metrics);
    }
  }
  TableBuilder choosing("choosing");
  for (const Entries& contest : contests) {
    add_choosing(choosing, contest, run.metrics);
  }

  Results results{.attributes = run.attributes};
  results.attributes.merge(format_attributes());
  for (TableBuilder* table : {&trials, &tasks, &choosing}) {
    results.tables.push_back(table->finish());
  }
  std::ranges::move(describe_run(run), std::back_inserter(results.tables));
  for (Table& table : results.tables) {
    if (table.rows() == 0) {
      table = empty_table(table.name, run.metrics);
    }
  }
  return results;
}

}  // namespace gridwalk
