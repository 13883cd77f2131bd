#include "engine/report/run_progress.hpp"

#include <algorithm>
#include <chrono>

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "engine/report/console.hpp"
#include "engine/runtime/crashes.hpp"
#include "engine/store/checkpoint.hpp"
#include "engine/study/calendar_time.hpp"

namespace gridwalk {
namespace {

struct WorkTally {
  std::int64_t trials_done = 0;
  std::int64_t tasks_done = 0;
  /// Stated costs, times threads.
  double cost_in_all = 0;
  double cost_left = 0;
  double cost_of_last_start = 0;
  std::vector<const TrialEntry*> failing;
};

WorkTally tally_work(const Ledger& ledger, double last_start) {
  WorkTally work;
  for (const TrialEntry* entry : ledger.trials()) {
    const Trial& trial = entry->trial;
    const double cost = std::max(trial.shape.cost, 1e-6) * trial.threads();
    const bool is_done = entry->state() != TrialState::unfinished;
    const std::int64_t folds_left = is_done ? 0 : trial.shape.folds - std::ssize(entry->tasks);
    work.trials_done += is_done ? 1 : 0;
    work.tasks_done += std::ssize(entry->tasks) + std::ssize(entry->refits);
    work.tasks_done += entry->final_task ? 1 : 0;
    work.cost_in_all += cost * (folds_left + std::ssize(entry->tasks));
    work.cost_left += cost * folds_left;
    for (const auto& [fold, task] : entry->tasks) {
      work.cost_of_last_start += task.started >= last_start ? cost : 0;
    }
    if (trial.shape.skipped.empty() && !entry->reason().empty()) {
      work.failing.push_back(entry);
    }
  }
  return work;
}

}  // namespace

Texts describe_progress(const History& history) {
  const TextMap& attributes = history.ledger.run().value().attributes;
  // The attribute is rounded.
  const double last_start = std::stod(attributes.at("started")) - 1e-3;
  const WorkTally work = tally_work(history.ledger, last_start);
  const std::int64_t opened = std::ssize(history.ledger.trials());
  const std::int64_t trials = std::max(opened, std::stol(attributes.at("planned_trials")));
  Texts lines{fmt::format("This run is unfinished: {} of {} trials are done, in {} tasks.",
                          work.trials_done, trials, work.tasks_done)};
  if (history.is_running) {
    const std::string& job = attributes.at("job");
    std::string& line = lines.emplace_back(
        fmt::format("It is running{} on {}, with {} cores", job.empty() ? "" : " as job " + job,
                    attributes.at("nodes"), attributes.at("cores")));
    if (work.cost_of_last_start > 0) {
      // Trials that a search has yet to choose are taken to be like those so far.
      const double left = work.cost_left + work.cost_in_all / opened * (trials - opened);
      const double pace = (seconds_since_1970() - last_start) / work.cost_of_last_start;
      line += fmt::format(", and has about {} left", format_duration(std::max(0.0, left * pace)));
    }
    line += '.';
  } else {
    lines.emplace_back("It is not running now. The same command or job script resumes it.");
  }
  if (!work.failing.empty()) {
    const TrialEntry& first = *work.failing.front();
    lines.push_back(fmt::format("Trials that have failed so far: {}. The first is trial {}: {}",
                                work.failing.size(), first.trial.number, first.reason()));
  }
  return lines;
}

std::string progress_line(const std::filesystem::path& result) {
  const History history = read_history(result);
  const std::filesystem::path folder = journal_folder(std::filesystem::weakly_canonical(result));
  std::string line =
      fmt::format("{}: {} tasks done, {} crashes",
                  history.file_is_finished && !history.file_is_behind ? "finished" : "unfinished",
                  tally_work(history.ledger, 0).tasks_done, Crashes(folder).size());
  if (const auto written = latest_checkpoint(folder)) {
    const auto time =
        std::chrono::system_clock::to_time_t(std::chrono::time_point_cast<std::chrono::seconds>(
            std::chrono::file_clock::to_sys(*written)));
    line += fmt::format(", last checkpoint at {:%F %T} UTC", fmt::gmtime(time));
  }
  return line;
}

}  // namespace gridwalk
