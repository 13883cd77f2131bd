#include "engine/report/scoreboard.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "engine/report/ranking.hpp"

namespace gridwalk {
namespace {

using RowsByTrial = std::unordered_map<std::int64_t, std::size_t>;

std::vector<Metric> metrics_in(const Table& table) {
  std::vector<Metric> metrics(table.rows());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    metrics[row] = {table.cells<Texts>("name")[row], table.cells<Texts>("better")[row] == "higher"};
  }
  return metrics;
}

RowsByTrial rows_by_trial(const Table* table) {
  RowsByTrial rows;
  for (std::size_t row = 0; table != nullptr && row < table->rows(); ++row) {
    rows[table->cells<Integers>("trial")[row]] = row;
  }
  return rows;
}

std::optional<std::size_t> look_up(const RowsByTrial& rows, std::int64_t trial) {
  const auto found = rows.find(trial);
  return found == rows.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

Scoreboard::Scoreboard(const Results& results)
    : results_(results),
      trials_(results.at("trials")),
      metrics_(metrics_in(results.at("metrics"))),
      numbers_(trials_.cells<Integers>("trial")),
      baselines_(trials_.cells<Integers>("baseline")),
      scores_(trials_.cells<Reals>(metrics_.at(0).name)),
      train_seconds_(trials_.cells<Reals>("train_seconds")),
      predict_seconds_(trials_.cells<Reals>("predict_seconds")),
      rows_(rows_by_trial(&trials_)),
      comparisons_(rows_by_trial(&results.at("comparisons"))),
      retimed_(rows_by_trial(results.find("retimed"))) {
  prefer_retimed();
  gather_boards();
  for (Board& board : boards_) {
    rank(board);
    find_cheapest(board);
    board.varied = varied_parameters(board);
    board.front = front(board, metric(), train_seconds_);
  }
}

std::vector<const Column*> Scoreboard::parameters() const {
  std::vector<const Column*> columns;
  for (const Column* column = &trials_.at("model") + 1; column < &trials_.at("baseline");
       ++column) {
    columns.push_back(column);
  }
  return columns;
}

std::optional<std::size_t> Scoreboard::row_of(std::int64_t trial) const {
  return look_up(rows_, trial);
}

std::optional<std::size_t> Scoreboard::comparison(std::size_t row) const {
  return look_up(comparisons_, number(row));
}

std::optional<std::size_t> Scoreboard::retimed(std::size_t row) const {
  return look_up(retimed_, number(row));
}

RowList Scoreboard::front(const Board& board, const Metric& metric, const Reals& seconds) const {
  const Reals& scores = trials_.cells<Reals>(metric.name);
  RowList models = board.rows;
  std::erase_if(models, [&](std::size_t row) { return is_baseline(row); });
  std::vector<Standing> standings;
  standings.reserve(models.size());
  for (const std::size_t row : models) {
    standings.push_back({.merit = merit_of(scores[row], metric), .train_seconds = seconds[row]});
  }
  const std::vector<Standing> members = pareto_front(standings);
  // Each member has a time of its own. Of equal trials, the one that ranks first stands for all.
  RowList rows(members.size());
  for (std::size_t place = models.size(); place-- > 0;) {
    const Standing& own = standings[place];
    const auto member =
        std::ranges::lower_bound(members, own.train_seconds, {}, &Standing::train_seconds);
    if (member != members.end() && member->train_seconds == own.train_seconds &&
        member->merit == own.merit) {
      rows[member - members.begin()] = models[place];
    }
  }
  return rows;
}

void Scoreboard::prefer_retimed() {
  for (const auto& [trial, place] : retimed_) {
    if (const std::optional<std::size_t> row = row_of(trial)) {
      train_seconds_[*row] = results_.at("retimed").cells<Reals>("train_seconds")[place];
      predict_seconds_[*row] = results_.at("retimed").cells<Reals>("predict_seconds")[place];
    }
  }
}

void Scoreboard::gather_boards() {
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  const auto name_at = [](const Table& table, std::size_t row) {
    return std::pair(table.cells<Texts>("target")[row], table.cells<Texts>("split")[row]);
  };
  const auto for_rows_of = [&](const Table& table, const auto& visit) {
    for (std::size_t row = 0; row < table.rows(); ++row) {
      if (const auto place = places.find(name_at(table, row)); place != places.end()) {
        visit(boards_[place->second], row);
      }
    }
  };
  const Texts& states = trials_.cells<Texts>("state");
  for (std::size_t row = 0; row < trials_.rows(); ++row) {
    if (states[row] == "complete" && places.emplace(name_at(trials_, row), boards_.size()).second) {
      boards_.push_back({text("target", row), text("split", row)});
    }
  }
  for_rows_of(trials_, [&](Board& board, std::size_t row) {
    if (states[row] == "complete" || states[row] == "pruned") {
      (states[row] == "complete" ? board.rows : board.pruned).push_back(row);
    }
  });
  for_rows_of(results_.at("choosing"), [](Board& board, std::size_t row) { board.choosing = row; });
  for_rows_of(results_.at("importance"),
              [](Board& board, std::size_t row) { board.importance.push_back(row); });
}

bool Scoreboard::has_flag(std::size_t row, std::string_view flag) const {
  const std::optional<std::size_t> place = comparison(row);
  return place && results_.at("comparisons").cells<Integers>(flag)[*place] != 0;
}

void Scoreboard::rank(Board& board) const {
  const auto first_that = [&](const auto& holds) {
    const auto found = std::ranges::find_if(board.rows, holds);
    return found == board.rows.end() ? std::nullopt : std::optional(*found);
  };
  // Among equals, the trial that the others were tested against comes first.
  const auto winner = first_that([&](std::size_t row) { return has_flag(row, "best"); });
  std::ranges::stable_sort(board.rows, {}, [&](std::size_t row) {
    return std::tuple(-merit_of(scores_[row], metric()), row != winner, train_seconds_[row]);
  });
  board.best = first_that([&](std::size_t row) { return !is_baseline(row); });
  board.best_baseline = first_that([&](std::size_t row) { return is_baseline(row); });
  const Reals& shares = results_.at("importance").cells<Reals>("share");
  std::ranges::stable_sort(board.importance, std::greater(),
                           [&](std::size_t row) { return shares[row]; });
}

void Scoreboard::find_cheapest(Board& board) const {
  const Reals& highs = results_.at("comparisons").cells<Reals>("over_best_high");
  for (const std::size_t row : board.rows) {
    const std::optional<std::size_t> place = comparison(row);
    const bool is_as_good = place && (row == board.best || highs[*place] >= 0);
    if (is_as_good && (!board.cheapest || train_seconds_[row] < train_seconds_[*board.cheapest])) {
      board.cheapest = row;
    }
  }
}

std::vector<const Column*> Scoreboard::varied_parameters(const Board& board) const {
  std::vector<const Column*> varied = parameters();
  std::erase_if(varied, [&](const Column* column) {
    std::string first;
    return std::ranges::all_of(board.rows, [&](std::size_t row) {
      const std::string value = is_baseline(row) ? "" : text_at(*column, row);
      if (first.empty()) {
        first = value;
      }
      return value.empty() || value == first;
    });
  });
  return varied;
}

}  // namespace gridwalk
