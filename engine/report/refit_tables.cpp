#include "engine/report/refit_tables.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace gridwalk {
namespace {

void set_median_and_range(TableBuilder& table, const std::string& name, Reals seconds) {
  std::ranges::sort(seconds);
  table.set(name, std::midpoint(seconds[(seconds.size() - 1) / 2], seconds[seconds.size() / 2]));
  table.set(name + "_low", seconds.front()).set(name + "_high", seconds.back());
}

}  // namespace

Table model_table(const Ledger& ledger) {
  TableBuilder table("model");
  for (const TrialEntry* entry : ledger.trials()) {
    for (const auto& [fold, task] : std::views::reverse(entry->refits)) {
      const Outcome& outcome = task.outcome;
      table.row().set("trial", entry->trial.number);
      table.set("piece", std::int64_t{first_refit_fold - fold});
      table.set("bytes", std::ssize(outcome.model)).set("train_rows", outcome.train_rows);
      table.set("epochs", outcome.epochs).set("train_seconds", outcome.train.wall_seconds);
      table.set("error", task.error);
    }
  }
  return table.finish();
}

Table retimed_table(const Ledger& ledger) {
  TableBuilder table("retimed");
  for (const TrialEntry* entry : ledger.trials()) {
    if (const std::optional<RetimedRecord>& times = entry->retimed) {
      table.row().set("trial", entry->trial.number);
      table.set("repeats", std::ssize(times->train_seconds));
      set_median_and_range(table, "train_seconds", times->train_seconds);
      set_median_and_range(table, "predict_seconds", times->predict_seconds);
      const Placement& place = times->placement;
      table.set("cpu", place.cpu).set("instruction_set", place.instruction_set);
      table.set("threads", std::int64_t{place.threads});
    }
  }
  return table.finish();
}

}  // namespace gridwalk
