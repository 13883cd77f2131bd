#include "engine/report/leaderboard.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <tuple>

#include <fmt/ranges.h>

#include "engine/report/console.hpp"
#include "engine/report/ranking.hpp"

namespace gridwalk {
namespace {

using RowList = std::vector<std::size_t>;

std::string cell_text(const Column& column, std::size_t row) {
  if (const auto* reals = std::get_if<Reals>(&column.cells)) {
    return std::isnan((*reals)[row]) ? "" : fmt::format("{:.6g}", (*reals)[row]);
  }
  return std::visit([&](const auto& cells) { return fmt::to_string(cells[row]); }, column.cells);
}

std::string score_text(double score) {
  if (std::isnan(score)) {
    return "";
  }
  return std::abs(score) < 1e4 ? fmt::format("{:.4f}", score) : fmt::format("{:.5g}", score);
}

std::string with_interval(const Table& table, const std::string& column, std::size_t row) {
  const auto cell = [&](const char* suffix) {
    return score_text(table.cells<Reals>(column + suffix)[row]);
  };
  return cell("_low").empty()
             ? cell("")
             : fmt::format("{} (95%: {} to {})", cell(""), cell("_low"), cell("_high"));
}

class Leaderboard {
 public:
  Leaderboard(const Results& results, std::size_t top)
      : results_(results),
        trials_(results.at("trials")),
        metric_{results.at("metrics").cells<Texts>("name").at(0),
                results.at("metrics").cells<Texts>("better").at(0) == "higher"},
        scores_(trials_.cells<Reals>(metric_.name)),
        top_(top) {}

  void render_to(std::ostream& out, Format format) const {
    const bool synthetic = results_.attributes.at("synthetic") == "true";
    render_caption(
        out,
        fmt::format("Study {}{}, ranked by {} ({} is better). * marks the Pareto front "
                    "of score against training time.",
                    results_.attributes.at("study"), synthetic ? " on SYNTHETIC data" : "",
                    metric_.name, metric_.higher_is_better ? "higher" : "lower"),
        format);
    for (const RowList& rows : contests()) {
      out << '\n';
      render_caption(out, title(rows), format);
      render(out, board(rows), format);
      for (const std::string& line : {choosing_line(rows.front()), best_line(rows),
                                      cheapest_line(rows), importance_line(rows.front())}) {
        if (!line.empty()) {
          render_caption(out, line, format);
        }
      }
    }
    for (const std::string& line : unscored()) {
      out << '\n';
      render_caption(out, line, format);
    }
  }

 private:
  const std::string& text(std::string_view column, std::size_t row) const {
    return trials_.cells<Texts>(column)[row];
  }
  std::int64_t integer(std::string_view column, std::size_t row) const {
    return trials_.cells<Integers>(column)[row];
  }
  bool is_baseline(std::size_t row) const { return integer("baseline", row) != 0; }

  /// The complete trials of each target and split, best first.
  std::vector<RowList> contests() const {
    std::map<std::pair<std::string, std::string>, RowList> by_name;
    for (std::size_t row = 0; row < trials_.rows(); ++row) {
      if (text("state", row) == "complete") {
        by_name[{text("target", row), text("split", row)}].push_back(row);
      }
    }
    std::vector<RowList> all;
    all.reserve(by_name.size());
    for (auto& [name, rows] : by_name) {
      all.push_back(std::move(rows));
    }
    std::ranges::sort(all);
    const Reals& seconds = trials_.cells<Reals>("train_seconds");
    for (RowList& rows : all) {
      // Among equals, the trial that the lines below the board call the best comes first.
      const std::optional<std::size_t> best = flagged(rows, "best");
      const std::int64_t winner =
          best ? results_.at("comparisons").cells<Integers>("trial")[*best] : -1;
      std::ranges::sort(rows, {}, [&](std::size_t row) {
        return std::tuple(-merit_of(scores_[row], metric_), integer("trial", row) != winner,
                          seconds[row]);
      });
    }
    return all;
  }

  std::string title(const RowList& rows) const {
    const std::size_t row = rows.front();
    const std::string& target = text("target", row);
    const std::string& split = text("split", row);
    const auto models = std::ranges::count_if(rows, [&](auto one) { return !is_baseline(one); });
    const std::int64_t size = integer("rows", row);
    return fmt::format("{}{}{}{}{} trials", target, target.empty() ? "" : ", ",
                       split == "none" ? "" : split + " split, ",
                       size == 0 ? "" : fmt::format("{} rows, ", size), models);
  }

  /// The parameters in which the contest's models differ.
  std::vector<const Column*> varied_parameters(const RowList& rows) const {
    std::vector<const Column*> varied;
    for (const Column* column = &trials_.at("model") + 1; column < &trials_.at("baseline");
         ++column) {
      std::set<std::string> values;
      for (const std::size_t row : rows) {
        if (!is_baseline(row)) {
          values.insert(cell_text(*column, row));
        }
      }
      values.erase("");
      if (values.size() > 1) {
        varied.push_back(column);
      }
    }
    return varied;
  }

  Table board(const RowList& rows) const {
    const std::vector<const Column*> parameters = varied_parameters(rows);
    const auto baseline = std::ranges::find_if(rows, [&](auto row) { return is_baseline(row); });
    TableBuilder board("leaderboard");
    std::size_t place = 0;
    for (const std::size_t row : rows) {
      const bool front = integer("front", row) != 0;
      if (!is_baseline(row) && ++place > top_ && !front) {
        continue;
      }
      board.row().set("trial", integer("trial", row));
      board.set("model", text("model", row) + (is_baseline(row) ? " (baseline)" : ""));
      for (const Column* parameter : parameters) {
        board.set(parameter->name, cell_text(*parameter, row));
      }
      // Losses near zero must still be told apart.
      const double score = scores_[row];
      const bool is_tiny = score != 0 && std::abs(score) < 1e-3;
      board.set(metric_.name, is_tiny ? fmt::format("{:.2e}", score) : score_text(score));
      board.set("sd", score_text(trials_.cells<Reals>(metric_.name + "_sd")[row]));
      if (baseline != rows.end()) {
        board.set("baseline", score_text(scores_[*baseline]));
        const double gain = merit_of(scores_[row], metric_) - merit_of(scores_[*baseline], metric_);
        board.set("gain", std::isfinite(gain) ? (gain < 0 ? "" : "+") + score_text(gain) : "");
      }
      board.set("train", format_duration(trials_.cells<Reals>("train_seconds")[row]));
      board.set("predict", format_duration(trials_.cells<Reals>("predict_seconds")[row]));
      board.set("front", std::string(front ? "*" : ""));
    }
    return board.finish();
  }

  /// The rows of another table that have a trial's target and split.
  RowList same_contest(const Table& table, std::size_t trial_row) const {
    RowList rows;
    for (std::size_t row = 0; row < table.rows(); ++row) {
      if (table.cells<Texts>("target")[row] == text("target", trial_row) &&
          table.cells<Texts>("split")[row] == text("split", trial_row)) {
        rows.push_back(row);
      }
    }
    return rows;
  }

  std::string choosing_line(std::size_t trial_row) const {
    const Table& choosing = results_.at("choosing");
    const RowList rows = same_contest(choosing, trial_row);
    if (rows.empty() || std::isnan(choosing.cells<Reals>(metric_.name)[rows.front()])) {
      return "";
    }
    const std::size_t row = rows.front();
    const std::string score = with_interval(choosing, metric_.name, row);
    if (choosing.cells<Texts>("method")[row] == "validation") {
      return "Score of choosing, which the search cannot flatter: " + score + ".";
    }
    const std::string baseline = score_text(choosing.cells<Reals>("baseline_score")[row]);
    return fmt::format("Score of choosing, on rows that the search never saw: {}{}.", score,
                       baseline.empty() ? "" : ", beside the baseline's " + baseline);
  }

  /// The row in `comparisons` of the contest's trial that has this flag.
  std::optional<std::size_t> flagged(const RowList& rows, std::string_view flag) const {
    const Table& comparisons = results_.at("comparisons");
    std::set<std::int64_t> members;
    for (const std::size_t row : rows) {
      members.insert(integer("trial", row));
    }
    for (std::size_t row = 0; row < comparisons.rows(); ++row) {
      if (comparisons.cells<Integers>(flag)[row] != 0 &&
          members.contains(comparisons.cells<Integers>("trial")[row])) {
        return row;
      }
    }
    return {};
  }

  std::string best_line(const RowList& rows) const {
    const Table& comparisons = results_.at("comparisons");
    const std::optional<std::size_t> row = flagged(rows, "best");
    if (!row || std::isnan(comparisons.cells<Reals>("over_baseline_p")[*row])) {
      return "";
    }
    return fmt::format("Gain of the best, trial {}, over the baseline: {}; corrected p = {:.2g}.",
                       comparisons.cells<Integers>("trial")[*row],
                       with_interval(comparisons, "over_baseline", *row),
                       comparisons.cells<Reals>("over_baseline_p")[*row]);
  }

  std::string cheapest_line(const RowList& rows) const {
    const Table& comparisons = results_.at("comparisons");
    const std::optional<std::size_t> row = flagged(rows, "cheapest_as_good");
    if (!row || row == flagged(rows, "best")) {
      return "";
    }
    return fmt::format("Cheapest that is not shown to be worse: trial {}, at {} from the best.",
                       comparisons.cells<Integers>("trial")[*row],
                       with_interval(comparisons, "over_best", *row));
  }

  std::string importance_line(std::size_t trial_row) const {
    const Table& importance = results_.at("importance");
    const Reals& shares = importance.cells<Reals>("share");
    RowList rows = same_contest(importance, trial_row);
    std::ranges::stable_sort(rows, std::greater(), [&](std::size_t row) { return shares[row]; });
    Texts parts;
    for (const std::size_t row : rows | std::views::take(6)) {
      parts.push_back(
          fmt::format("{} {:.0f}%", importance.cells<Texts>("parameter")[row], 100 * shares[row]));
    }
    return parts.size() < 2 ? ""
                            : fmt::format("Variance explained by: {}.", fmt::join(parts, ", "));
  }

  /// A line for each state other than complete, with its first trial's reason.
  Texts unscored() const {
    std::map<std::string, RowList> by_state;
    for (std::size_t row = 0; row < trials_.rows(); ++row) {
      by_state[text("state", row)].push_back(row);
    }
    by_state.erase("complete");
    Texts lines;
    for (const auto& [state, rows] : by_state) {
      const std::size_t first = rows.front();
      lines.push_back(fmt::format("Trials {}: {}.", state, rows.size()));
      if (!text("error", first).empty()) {
        lines.back() += fmt::format(" The first is trial {} ({}): {}", integer("trial", first),
                                    text("model", first), text("error", first));
      }
    }
    return lines;
  }

  const Results& results_;
  const Table& trials_;
  Metric metric_;
  const Reals& scores_;
  std::size_t top_;
};

}  // namespace

void render_leaderboard(std::ostream& out, const Results& results, std::size_t top, Format format) {
  Leaderboard(results, top).render_to(out, format);
}

}  // namespace gridwalk
