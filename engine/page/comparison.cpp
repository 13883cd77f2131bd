#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include <fmt/format.h>

#include "engine/page/parts.hpp"
#include "engine/report/findings.hpp"
#include "engine/report/methods.hpp"

namespace gridwalk::page {
namespace {

constexpr std::size_t most_pairs_drawn = 1500;

bool sweeps_threads(const RunView& run) {
  return std::ranges::any_of(run.scoreboard().boards(), [](const Board& board) {
    return std::ranges::contains(board.varied, "threads", &Column::name);
  });
}

/// A trial's number is only a label, so trials are matched by their setting and split.
std::map<std::string, std::size_t> rows_by_setting(const RunView& run, bool with_threads) {
  const Scoreboard& scoreboard = run.scoreboard();
  std::vector<const Column*> parameters = scoreboard.parameters();
  std::ranges::sort(parameters, {}, &Column::name);
  std::map<std::string, std::size_t> rows;
  for (const Board& board : scoreboard.boards()) {
    for (const std::size_t row : board.rows) {
      std::string key = board.split + '\n' + scoreboard.text("model", row);
      for (const Column* parameter : parameters) {
        const double number = number_at(*parameter, row);
        const std::string value =
            std::isnan(number) ? text_at(*parameter, row) : fmt::to_string(number);
        if (!value.empty() && (with_threads || parameter->name != "threads")) {
          key += fmt::format("\n{}={}", parameter->name, value);
        }
      }
      rows.emplace(std::move(key), row);
    }
  }
  return rows;
}

Texts sorted_hashes(const RunView& run) {
  Texts hashes = run.results().at("sources").cells<Texts>("xxh3");
  std::ranges::sort(hashes);
  return hashes;
}

/// All that bears on a time, apart from the model, by what it is called on the page.
std::vector<std::pair<std::string, std::string>> timing_conditions(const RunView& run) {
  const Table& tasks = run.results().at("tasks");
  const TextMap& attributes = run.results().attributes;
  const Integers& beside = tasks.cells<Integers>("beside");
  const Table* retimed = run.results().find("retimed");
  return {{"study", attributes.at("study")},
          {"evaluation", evaluation_options(run.results(), run.discretion())},
          {"processor", distinct_values(tasks.at("cpu"))},
          {"instruction set", distinct_values(tasks.at("instruction_set"))},
          {"threads for each task", distinct_values(tasks.at("threads"))},
          {"tasks at once on a rank",
           fmt::to_string(1 + (beside.empty() ? 0 : std::ranges::max(beside)))},
          {"version", attributes.at("version") + ", commit " + attributes.at("commit")},
          {"libraries", attributes.at("libraries")},
          {"retiming", retimed != nullptr ? "on " + distinct_values(retimed->at("cpu")) : "none"}};
}

Json differences_of(const RunView& first, const RunView& other) {
  Json differences = Json::array();
  const auto add = [&](const std::string& what, const std::string& one, const std::string& two) {
    differences.push_back({{"what", what}, {"first", one}, {"other", two}});
  };
  if (sorted_hashes(first) != sorted_hashes(other)) {
    add("data", counted(sorted_hashes(first).size(), "file"),
        counted(sorted_hashes(other).size(), "file") + ", with other content");
  }
  const auto ours = timing_conditions(first);
  const auto theirs = timing_conditions(other);
  for (std::size_t place = 0; place < ours.size(); ++place) {
    if (ours[place] != theirs[place]) {
      add(ours[place].first, ours[place].second, theirs[place].second);
    }
  }
  return differences;
}

struct ModelChange {
  Reals train_ratios;
  Reals predict_ratios;
  double greatest_score_change = NAN;
};

}  // namespace

Json comparison_part(const RunView& first, const RunView& other) {
  const Scoreboard& ours = first.scoreboard();
  const Scoreboard& theirs = other.scoreboard();
  const bool with_threads = sweeps_threads(first) || sweeps_threads(other);
  const auto their_rows = rows_by_setting(other, with_threads);
  const auto our_rows = rows_by_setting(first, with_threads);
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  for (const auto& [key, row] : our_rows) {
    if (const auto found = their_rows.find(key); found != their_rows.end()) {
      pairs.emplace_back(row, found->second);
    }
  }
  std::ranges::sort(pairs);

  const Column* their_scores = theirs.trials().find(ours.metric().name);
  const auto their_score = [&](std::size_t row) {
    return their_scores != nullptr ? number_at(*their_scores, row) : NAN;
  };
  std::map<std::string, ModelChange> changes;
  for (const auto& [one, two] : pairs) {
    ModelChange& change = changes[ours.text("model", one)];
    change.train_ratios.push_back(theirs.train_seconds()[two] / ours.train_seconds()[one]);
    change.predict_ratios.push_back(theirs.predict_seconds()[two] / ours.predict_seconds()[one]);
    change.greatest_score_change =
        std::fmax(change.greatest_score_change, std::abs(their_score(two) - ours.score(one)));
  }
  Json models = Json::array();
  for (const auto& [model, change] : changes) {
    models.push_back({{"model", model},
                      {"trials", change.train_ratios.size()},
                      {"train_ratio", median_of(change.train_ratios)},
                      {"predict_ratio", median_of(change.predict_ratios)},
                      {"score_change", change.greatest_score_change}});
  }
  Json drawn = Json::array();
  for (const std::size_t place : evenly(pairs.size(), most_pairs_drawn)) {
    const auto [one, two] = pairs[place];
    const auto both = [](double ours_value, double theirs_value) {
      return rounded(Reals{ours_value, theirs_value}, 7);
    };
    drawn.push_back(
        {{"model", ours.text("model", one)},
         {"trial", Integers{ours.number(one), theirs.number(two)}},
         {"score", both(ours.score(one), their_score(two))},
         {"train", both(ours.train_seconds()[one], theirs.train_seconds()[two])},
         {"predict", both(ours.predict_seconds()[one], theirs.predict_seconds()[two])}});
  }
  return {{"matched", pairs.size()},
          {"unmatched", Integers{std::ssize(our_rows) - std::ssize(pairs),
                                 std::ssize(their_rows) - std::ssize(pairs)}},
          {"differences", differences_of(first, other)},
          {"models", std::move(models)},
          {"pairs", std::move(drawn)}};
}

}  // namespace gridwalk::page
