#include "engine/report/leaderboard.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>

#include "engine/report/console.hpp"
#include "engine/report/findings.hpp"

namespace gridwalk {
namespace {

class Leaderboard {
 public:
  Leaderboard(const Results& results, std::size_t top, Format format)
      : scoreboard_(results), metric_(scoreboard_.metric()), top_(top), format_(format) {}

  void render_to(std::ostream& out) const {
    if (!is_for_paper()) {
      render_caption(out, heading(), format_);
    }
    for (const Board& board : scoreboard_.boards()) {
      out << '\n';
      render_captioned(out, table_of(board),
                       is_for_paper() ? paper_caption(board) : board_title(scoreboard_, board),
                       format_);
      for (const std::string& line : remarks(scoreboard_, board)) {
        render_caption(out, line, format_);
      }
    }
    for (const std::string& line : closing_lines()) {
      out << '\n';
      render_caption(out, line, format_);
    }
  }

 private:
  bool is_for_paper() const { return format_ != Format::table; }

  bool has_spread(const Board& board) const {
    const Reals& deviations = scoreboard_.trials().cells<Reals>(metric_.name + "_sd");
    return std::ranges::any_of(board.rows, [&](auto row) { return !std::isnan(deviations[row]); });
  }

  std::string heading() const {
    return fmt::format(
        "Study {}{}, ranked by {} ({} is better). * marks the Pareto front of score against "
        "training time.",
        scoreboard_.results().attributes.at("study"),
        scoreboard_.is_synthetic() ? " on SYNTHETIC data" : "", metric_.name,
        metric_.higher_is_better ? "higher" : "lower");
  }

  /// A table that is pasted alone must say all by itself.
  std::string paper_caption(const Board& board) const {
    return fmt::format(
        "{} Here: {}.{}", heading(), board_title(scoreboard_, board),
        has_spread(board)
            ? " Mean and SD are over folds, and times are for one fold. The t-interval allows for "
              "the folds' overlap, and is not cut at the metric's bounds."
            : "");
  }

  Table table_of(const Board& board) const {
    const std::set<std::size_t> front(board.front.begin(), board.front.end());
    const bool with_spread = has_spread(board);
    TableBuilder table("leaderboard");
    std::size_t place = 0;
    for (const std::size_t row : board.rows) {
      const bool is_baseline = scoreboard_.is_baseline(row);
      if (!is_baseline && ++place > top_ && !front.contains(row) && row != board.cheapest) {
        continue;
      }
      table.row().set(is_for_paper() ? "Trial" : "trial", scoreboard_.number(row));
      table.set(is_for_paper() ? "Model" : "model",
                scoreboard_.text("model", row) + (is_baseline ? " (baseline)" : ""));
      for (const Column* parameter : board.varied) {
        table.set(parameter->name, text_at(*parameter, row));
      }
      if (is_for_paper()) {
        set_paper_scores(table, row, with_spread);
      } else {
        set_scores(table, board, row);
      }
      set_times(table, row);
      table.set(is_for_paper() ? "Front" : "front", std::string(front.contains(row) ? "*" : ""));
    }
    return table.finish();
  }

  std::string deviation(std::size_t row) const {
    return score_text(scoreboard_.trials().cells<Reals>(metric_.name + "_sd")[row]);
  }

  void set_scores(TableBuilder& table, const Board& board, std::size_t row) const {
    const double score = scoreboard_.score(row);
    table.set(metric_.name, score_text(score)).set("sd", deviation(row));
    if (board.best_baseline) {
      const double baseline = scoreboard_.score(*board.best_baseline);
      const double gain = merit_of(score, metric_) - merit_of(baseline, metric_);
      table.set("baseline", score_text(baseline));
      table.set("gain", std::isfinite(gain) ? fmt::format("{:+.4f}", gain) : "");
    }
  }

  void set_paper_scores(TableBuilder& table, std::size_t row, bool with_spread) const {
    table.set((with_spread ? "Mean " : "") + metric_.name, score_text(scoreboard_.score(row)));
    if (with_spread) {
      table.set("SD", deviation(row));
      table.set("95% interval", interval_text(scoreboard_.trials(), metric_.name, row));
    }
  }

  void set_times(TableBuilder& table, std::size_t row) const {
    table.set(is_for_paper() ? "Training" : "train",
              format_duration(scoreboard_.train_seconds()[row]));
    table.set(is_for_paper() ? "Prediction" : "predict",
              format_duration(scoreboard_.predict_seconds()[row]));
    if (scoreboard_.retimed_trials() == 0) {
      return;
    }
    std::string range;
    if (const std::optional<std::size_t> place = scoreboard_.retimed(row)) {
      const Table& retimed = scoreboard_.results().at("retimed");
      range = format_duration(retimed.cells<Reals>("train_seconds_low")[*place]) + " to " +
              format_duration(retimed.cells<Reals>("train_seconds_high")[*place]);
    }
    table.set(is_for_paper() ? "Retimed training" : "retimed", range);
  }

  /// A line on retiming, and one for each state other than complete, with its first reason.
  Texts closing_lines() const {
    std::map<std::string, RowList> by_state;
    for (std::size_t row = 0; row < scoreboard_.trials().rows(); ++row) {
      by_state[scoreboard_.text("state", row)].push_back(row);
    }
    by_state.erase("complete");
    Texts lines{retiming_remark(scoreboard_)};
    std::erase(lines, "");
    for (const auto& [state, rows] : by_state) {
      const std::size_t first = rows.front();
      lines.push_back(fmt::format("Trials {}: {}.", state, rows.size()));
      // A reason may quote a program's output, which has no place in a paper.
      if (!is_for_paper() && !scoreboard_.text("error", first).empty()) {
        lines.back() +=
            fmt::format(" The first is trial {} ({}): {}", scoreboard_.number(first),
                        scoreboard_.text("model", first), scoreboard_.text("error", first));
      }
    }
    return lines;
  }

  Scoreboard scoreboard_;
  const Metric& metric_;
  std::size_t top_;
  Format format_;
};

}  // namespace

void render_leaderboard(std::ostream& out, const Results& results, std::size_t top, Format format) {
  Leaderboard(results, top, format).render_to(out);
}

}  // namespace gridwalk
