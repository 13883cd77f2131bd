#include "engine/report/findings.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/ranges.h>

#include "engine/report/console.hpp"
#include "engine/report/methods.hpp"

namespace gridwalk {
namespace {

constexpr double level_of_tests = 0.05;

std::string with_interval(const Table& table, const std::string& column, std::size_t row) {
  const std::string score = score_text(table.cells<Reals>(column)[row]);
  const std::string interval = interval_text(table, column, row);
  return interval.empty() ? score : fmt::format("{} (95%: {})", score, interval);
}

std::string choosing_line(const Scoreboard& scoreboard, const Board& board) {
  const Table& choosing = scoreboard.results().at("choosing");
  const std::string& metric = scoreboard.metric().name;
  if (!board.choosing || std::isnan(choosing.cells<Reals>(metric)[*board.choosing])) {
    return "";
  }
  const std::size_t row = *board.choosing;
  const std::string score = with_interval(choosing, metric, row);
  if (choosing.cells<Texts>("method")[row] == "validation") {
    return "Score of choosing, which the search cannot flatter: " + score + ".";
  }
  const std::string baseline = score_text(choosing.cells<Reals>("baseline_score")[row]);
  return fmt::format("Score of choosing, on rows that the search never saw: {}{}.", score,
                     baseline.empty() ? "" : ", beside the baseline's " + baseline);
}

/// A cell of the trial's row in `comparisons`, or NaN.
double compared(const Scoreboard& scoreboard, std::size_t row, std::string_view column) {
  const std::optional<std::size_t> place = scoreboard.comparison(row);
  return place ? scoreboard.results().at("comparisons").cells<Reals>(column)[*place] : NAN;
}

std::string best_line(const Scoreboard& scoreboard, const Board& board) {
  if (!board.best || std::isnan(compared(scoreboard, *board.best, "over_baseline_p"))) {
    return "";
  }
  return fmt::format("Gain of the best, trial {}, over the baseline: {}; corrected p = {:.2g}.",
                     scoreboard.number(*board.best),
                     with_interval(scoreboard.results().at("comparisons"), "over_baseline",
                                   *scoreboard.comparison(*board.best)),
                     compared(scoreboard, *board.best, "over_baseline_p"));
}

std::string cheapest_line(const Scoreboard& scoreboard, const Board& board) {
  if (!board.cheapest || board.cheapest == board.best) {
    return "";
  }
  return fmt::format("Cheapest that is not shown to be worse: trial {}, at {} from the best.",
                     scoreboard.number(*board.cheapest),
                     with_interval(scoreboard.results().at("comparisons"), "over_best",
                                   *scoreboard.comparison(*board.cheapest)));
}

std::string importance_line(const Scoreboard& scoreboard, const Board& board) {
  const Table& importance = scoreboard.results().at("importance");
  Texts parts;
  for (const std::size_t row : board.importance | std::views::take(6)) {
    parts.push_back(fmt::format("{} {:.0f}%", importance.cells<Texts>("parameter")[row],
                                100 * importance.cells<Reals>("share")[row]));
  }
  return parts.size() < 2 ? "" : fmt::format("Variance explained by: {}.", fmt::join(parts, ", "));
}

std::string offer_of(const Scoreboard& scoreboard, const Board& board, std::size_t row) {
  return fmt::format("{}, with {} {} for {} of training", trial_name(scoreboard, board, row),
                     scoreboard.metric().name, score_text(scoreboard.score(row)),
                     format_duration(scoreboard.train_seconds()[row]));
}

std::string cheaper_clause(const Scoreboard& scoreboard, const Board& board) {
  if (board.cheapest && board.cheapest != board.best) {
    return "the cheapest that is not shown to be worse is " +
           offer_of(scoreboard, board, *board.cheapest);
  }
  if (board.front.size() < 2) {
    return "no other model trains faster";
  }
  if (board.cheapest) {
    return "every model that trains faster is shown to be worse";
  }
  return "one fold cannot show whether a cheaper one is as good, and the next on the front is " +
         offer_of(scoreboard, board, board.front[board.front.size() - 2]);
}

std::string baseline_clause(const Scoreboard& scoreboard, const Board& board) {
  if (!board.best_baseline || std::isnan(scoreboard.score(*board.best_baseline))) {
    return "there is no baseline to beat";
  }
  const std::string baseline =
      fmt::format("the baseline ({}, {})", scoreboard.text("model", *board.best_baseline),
                  score_text(scoreboard.score(*board.best_baseline)));
  const auto beats = [&](std::size_t row) {
    return compared(scoreboard, row, "over_baseline") > 0 &&
           compared(scoreboard, row, "over_baseline_p") < level_of_tests;
  };
  const bool has_two = board.cheapest && board.cheapest != board.best;
  if (scoreboard.is_baseline(board.rows.front()) &&
      scoreboard.score(*board.best_baseline) != scoreboard.score(*board.best)) {
    return fmt::format("{} {}", has_two ? "neither reaches" : "it does not reach", baseline);
  }
  if (!has_two) {
    return (beats(*board.best) ? "it beats " : "it is not shown to beat ") + baseline;
  }
  if (beats(*board.best) == beats(*board.cheapest)) {
    return (beats(*board.best) ? "both beat " : "neither is shown to beat ") + baseline;
  }
  return fmt::format("only the {} is shown to beat {}", beats(*board.best) ? "best" : "cheaper",
                     baseline);
}

}  // namespace

std::string board_name(const Board& board) {
  if (board.split == "none") {
    return board.target;
  }
  // A split's details follow its name in brackets.
  std::string split = board.split;
  split.insert(std::min(split.find(" ("), split.size()), " split");
  return board.target.empty() ? split : board.target + ", " + split;
}

std::string board_title(const Scoreboard& scoreboard, const Board& board) {
  const std::int64_t rows = scoreboard.trials().cells<Integers>("rows")[board.rows.front()];
  const auto is_model = [&](std::size_t row) { return !scoreboard.is_baseline(row); };
  const char* const stage = scoreboard.balances_test_rows() ? " before balancing" : "";
  Texts parts{board_name(board), rows == 0 ? "" : counted(rows, "row") + stage,
              counted(std::ranges::count_if(board.rows, is_model), "trial")};
  std::erase(parts, "");
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string trial_name(const Scoreboard& scoreboard, const Board& board, std::size_t row) {
  Texts setting;
  for (const Column* parameter : board.varied) {
    if (const std::string value = text_at(*parameter, row); !value.empty()) {
      setting.push_back(parameter->name + " = " + value);
    }
  }
  return fmt::format("{} (trial {}{}{})", scoreboard.text("model", row), scoreboard.number(row),
                     setting.empty() ? "" : ": ", fmt::join(setting, ", "));
}

std::string verdict(const Scoreboard& scoreboard, const Board& board) {
  if (!board.best || std::isnan(scoreboard.score(*board.best))) {
    return fmt::format("No model has a score in {} here.", scoreboard.metric().name);
  }
  return fmt::format("The best model is {}; {}; {}.", offer_of(scoreboard, board, *board.best),
                     cheaper_clause(scoreboard, board), baseline_clause(scoreboard, board));
}

Texts remarks(const Scoreboard& scoreboard, const Board& board) {
  Texts lines{choosing_line(scoreboard, board), best_line(scoreboard, board),
              cheapest_line(scoreboard, board), importance_line(scoreboard, board)};
  std::erase(lines, "");
  return lines;
}

std::string retiming_remark(const Scoreboard& scoreboard) {
  if (scoreboard.retimed_trials() == 0) {
    return "";
  }
  const Table& retimed = scoreboard.results().at("retimed");
  return fmt::format(
      "The times of {} are retimed: medians of {}, each run alone on {}. All others are the "
      "sweep's own.",
      counted(scoreboard.retimed_trials(), "trial"),
      counted(std::ranges::min(retimed.cells<Integers>("repeats")), "repeat"),
      distinct_values(retimed.at("cpu")));
}

}  // namespace gridwalk
