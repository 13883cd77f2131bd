/// How the run went: its epochs, its failures and the use of its cores.

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>
#include <tuple>

#include "engine/page/parts.hpp"

namespace gridwalk::page {
namespace {

constexpr std::int64_t most_folds_drawn = 5;
constexpr std::size_t most_epochs_drawn = 100;
constexpr std::size_t most_reasons = 100;
constexpr std::size_t longest_reason = 2000;
constexpr std::size_t moments = 500;
constexpr std::size_t most_cores_drawn = 48;
/// With no task running for longer, the run had stopped, or was waiting in a queue.
constexpr double longest_pause_seconds = 10;

struct Stint {
  std::size_t task = 0;
  double start = 0;
  double end = 0;
};

/// The tasks in the order of their starts, on a clock that begins at 0 and skips long pauses.
std::vector<Stint> stints_of(const Table& tasks, std::size_t& pauses) {
  const Reals& starts = tasks.cells<Reals>("started");
  const Reals& lengths = tasks.cells<Reals>("task_seconds");
  std::vector<Stint> stints;
  for (std::size_t task = 0; task < starts.size(); ++task) {
    if (starts[task] > 0) {
      stints.push_back({task, starts[task], starts[task] + lengths[task]});
    }
  }
  std::ranges::sort(stints, {}, &Stint::start);
  double skipped = stints.empty() ? 0 : stints.front().start;
  double latest_end = skipped;
  for (Stint& stint : stints) {
    if (stint.start > latest_end + longest_pause_seconds) {
      skipped += stint.start - latest_end;
      ++pauses;
    }
    latest_end = std::max(latest_end, stint.end);
    stint.start -= skipped;
    stint.end -= skipped;
  }
  return stints;
}

struct Core {
  double free_at = 0;
  /// For each moment, a model's place in the list of models, or -1.
  std::vector<int> work = std::vector<int>(moments, -1);
};

/// Tasks do not record their cores, so each takes the first free ones of its rank.
void occupy(std::vector<Core>& cores, const Stint& stint, std::int64_t threads, int model,
            double step) {
  const auto moment = [&](double time) {
    return static_cast<std::ptrdiff_t>(
        std::clamp<double>(std::ceil(time / step - 0.5), 0, moments));
  };
  constexpr double clock_slack = 2e-6;
  for (std::size_t place = 0; threads > 0; ++place) {
    Core& core = place < cores.size() ? cores[place] : cores.emplace_back();
    if (core.free_at <= stint.start + clock_slack) {
      core.free_at = stint.end;
      std::fill(core.work.begin() + moment(stint.start), core.work.begin() + moment(stint.end),
                model);
      --threads;
    }
  }
}

}  // namespace

Json learning_part(const RunView& run, std::size_t most_trials) {
  Json part = Json::object();
  const Table* epochs = run.results().find("epochs");
  if (epochs == nullptr || epochs->rows() == 0) {
    return part;
  }
  const std::set<std::int64_t> featured = featured_trials(run, *epochs, most_trials);
  const Integers& trials = epochs->cells<Integers>("trial");
  const Column& folds = epochs->at("fold");
  std::map<std::pair<std::int64_t, std::int64_t>, RowList> fits;
  for (std::size_t row = 0; row < trials.size(); ++row) {
    const auto fold = static_cast<std::int64_t>(number_at(folds, row));
    if (fold >= 0 && fold < most_folds_drawn && featured.contains(trials[row])) {
      fits[{trials[row], fold}].push_back(row);
    }
  }
  for (const auto& [fit, rows] : fits) {
    Json curve{{"fold", fit.second}};
    for (const char* name : {"epoch", "training_loss", "validation_loss"}) {
      Reals values;
      for (const std::size_t place : evenly(rows.size(), most_epochs_drawn)) {
        values.push_back(number_at(epochs->at(name), rows[place]));
      }
      curve[name] = rounded(values);
    }
    part[std::to_string(fit.first)].push_back(std::move(curve));
  }
  return part;
}

Json failures_part(const RunView& run) {
  const Scoreboard& scoreboard = run.scoreboard();
  std::map<std::tuple<std::string, std::string, std::string>, Integers> trials_of;
  for (std::size_t row = 0; row < scoreboard.trials().rows(); ++row) {
    const std::string& state = scoreboard.text("state", row);
    if (state == "failed" || state == "skipped") {
      trials_of[{state, scoreboard.text("model", row), scoreboard.text("error", row)}].push_back(
          scoreboard.number(row));
    }
  }
  Json reasons = Json::array();
  std::size_t all = 0;
  for (const auto& [key, trials] : trials_of) {
    const auto& [state, model, reason] = key;
    all += trials.size();
    if (reasons.size() < most_reasons) {
      reasons.push_back({{"state", state},
                         {"model", model},
                         {"reason", reason.substr(0, longest_reason)},
                         {"trials", trials.size()},
                         {"first", trials.front()}});
    }
  }
  return {{"trials", all}, {"reasons", std::move(reasons)}};
}

Json timeline_part(const RunView& run) {
  const Table& tasks = run.results().at("tasks");
  std::size_t pauses = 0;
  const std::vector<Stint> stints = stints_of(tasks, pauses);
  const double length = stints.empty() ? 0 : std::ranges::max(stints, {}, &Stint::end).end;
  if (length <= 0) {
    return {};
  }
  const Integers& trials = tasks.cells<Integers>("trial");
  const Integers& ranks = tasks.cells<Integers>("rank");
  const Integers& threads = tasks.cells<Integers>("threads");
  Texts models;
  std::map<std::int64_t, std::vector<Core>> cores_of_rank;
  for (const Stint& stint : stints) {
    const std::size_t row = run.scoreboard().row_of(trials[stint.task]).value();
    const std::string& model = run.scoreboard().text("model", row);
    const auto place = std::ranges::find(models, model) - models.begin();
    if (place == std::ssize(models)) {
      models.push_back(model);
    }
    occupy(cores_of_rank[ranks[stint.task]], stint, threads[stint.task], place, length / moments);
  }
  Json all = Json::array();
  for (const auto& [rank, cores] : cores_of_rank) {
    for (std::size_t core = 0; core < cores.size(); ++core) {
      all.push_back({{"rank", rank}, {"core", core}, {"work", cores[core].work}});
    }
  }
  Json drawn = Json::array();
  for (const std::size_t place : evenly(all.size(), most_cores_drawn)) {
    drawn.push_back(std::move(all[place]));
  }
  return {{"seconds", length},
          {"pauses", pauses},
          {"models", models},
          {"all_cores", all.size()},
          {"cores", std::move(drawn)}};
}

}  // namespace gridwalk::page
