#include "engine/report/tabulate.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_set>

#include <fmt/ranges.h>

#include "engine/report/choosing.hpp"
#include "engine/report/comparisons.hpp"
#include "engine/report/refit_tables.hpp"
#include "engine/store/schema.hpp"
#include "engine/study/parameter.hpp"

namespace gridwalk {
namespace {

using Entries = std::vector<const TrialEntry*>;
using Metrics = std::vector<Metric>;

std::unordered_set<const TrialEntry*> on_front(const std::vector<Entries>& contests,
                                               const Metric& metric) {
  std::unordered_set<const TrialEntry*> members;
  for (const Entries& contest : contests) {
    for (const Standing& standing : pareto_front(standings_of(contest, metric))) {
      members.insert(standing.entry);
    }
  }
  return members;
}

/// A program may report scores that nobody asked for. They are kept, behind the metrics.
Texts score_names(const Entries& entries, const Metrics& metrics) {
  Texts names = names_of(metrics);
  std::set<std::string_view> known(names.begin(), names.end());
  Texts others;
  for (const TrialEntry* entry : entries) {
    for (const auto& [fold, task] : entry->tasks) {
      for (const auto& [name, score] : task.outcome.scores) {
        if (known.insert(name).second) {
          others.push_back(name);
        }
      }
    }
  }
  names.insert(names.end(), others.begin(), others.end());
  return names;
}

void add_trial(TableBuilder& table, const TrialEntry& entry, const Texts& scores, bool front) {
  const Trial& trial = entry.trial;
  const bool has_scores =
      entry.state() == TrialState::complete || entry.state() == TrialState::pruned;
  table.row().set("trial", trial.number).set("state", std::string(to_text(entry.state())));
  table.set("block", trial.block).set("target", to_text(trial.target));
  table.set("split", trial.shape.split).set(trial.setting);
  table.set("baseline", trial.is_baseline).set("rows", trial.shape.rows);
  for (const std::string& name : scores) {
    set_score(table, name, has_scores ? score_over_folds(entry, name) : FoldMean({}, 0));
  }
  table.set("train_seconds", has_scores ? mean_seconds(entry, &Outcome::train) : NAN);
  table.set("predict_seconds", has_scores ? mean_seconds(entry, &Outcome::predict) : NAN);
  table.set("front", front).set("error", entry.reason());
}

void add_task(TableBuilder& table, const Trial& trial, const TaskRecord& task,
              const Texts& scores) {
  const Outcome& outcome = task.outcome;
  const Placement& place = task.placement;
  table.row().set("trial", trial.number).set("fold", std::int64_t{task.fold});
  const char* ending = outcome.is_pruned ? "pruned" : "complete";
  table.set("state", std::string(task.error.empty() ? ending : "failed"));
  for (const std::string& name : scores) {
    table.set(name, score_in(outcome.scores, name));
  }
  table.set("validation_score", score_in(outcome.validation, scores.front()));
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

Table epochs_table(const Entries& entries) {
  Integers trials;
  SmallIntegers folds;
  SmallIntegers epochs;
  Reals training;
  Reals validation;
  for (const TrialEntry* entry : entries) {
    for (const auto& [fold, task] : entry->tasks) {
      const Outcome& outcome = task.outcome;
      for (std::int32_t epoch = 1; epoch <= std::ssize(outcome.training_losses); ++epoch) {
        trials.push_back(entry->trial.number);
        folds.push_back(fold);
        epochs.push_back(epoch);
        training.push_back(outcome.training_losses[epoch - 1]);
        validation.push_back(
            outcome.validation_losses.empty() ? NAN : outcome.validation_losses.at(epoch - 1));
      }
    }
  }
  return {"epochs",
          {{"trial", trials},
           {"fold", folds},
           {"epoch", epochs},
           {"training_loss", training},
           {"validation_loss", validation}}};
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
  const Texts scores = score_names(entries, run.metrics);
  TableBuilder tasks("tasks");
  for (const TrialEntry* entry : entries) {
    add_trial(trials, *entry, scores, front.contains(entry));
    for (const auto& [fold, task] : entry->tasks) {
      add_task(tasks, entry->trial, task, scores);
    }
    if (entry->final_task) {
      add_task(tasks, entry->trial, *entry->final_task, scores);
    }
  }

  Results results{.attributes = run.attributes};
  results.attributes.merge(format_attributes());
  results.tables.push_back(trials.finish());
  results.tables.push_back(tasks.finish());
  results.tables.push_back(choosing_table(contests, entries, run));
  results.tables.push_back(comparisons_table(contests, entries, run.metrics.front()));
  results.tables.push_back(importance_table(contests, run.metrics.front()));
  std::ranges::move(describe_run(run), std::back_inserter(results.tables));
  for (Table& table : results.tables) {
    if (table.rows() == 0) {
      table = empty_table(table.name, run.metrics);
    }
  }
  if (Table epochs = epochs_table(entries); epochs.rows() > 0) {
    results.tables.push_back(std::move(epochs));
  }
  for (const Table& optional : {model_table(ledger), retimed_table(ledger)}) {
    if (optional.rows() > 0) {
      results.tables.push_back(optional);
    }
  }
  return results;
}

Table contents_of(const std::vector<Table>& tables) {
  TableBuilder contents("contents");
  for (const Table& table : tables) {
    if (!table.caption.empty()) {
      contents.row().set("table", table.name).set("rows", static_cast<std::int64_t>(table.rows()));
      contents.set("holds", table.caption);
    }
  }
  return contents.finish();
}

}  // namespace gridwalk
