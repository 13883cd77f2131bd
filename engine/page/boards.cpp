#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>

#include "engine/page/parts.hpp"
#include "engine/report/findings.hpp"

namespace gridwalk::page {
namespace {

constexpr std::size_t most_boards = 200;
/// Kept on each board and metric, however many trials must go.
constexpr std::size_t always_kept = 20;
constexpr std::size_t most_on_front = 200;
constexpr int all_digits = 17;
constexpr int few_digits = 7;

Json packed(Json cells) {
  const bool is_constant =
      std::ranges::all_of(cells, [&](const Json& cell) { return cell == cells.front(); });
  return is_constant && !cells.empty() ? Json{{"constant", cells.front()}} : std::move(cells);
}

Json packed(const Reals& values, const RowList& rows, int digits) {
  Reals own;
  std::ranges::transform(rows, std::back_inserter(own), [&](auto row) { return values[row]; });
  if (std::ranges::all_of(own, [](double value) { return std::isnan(value); })) {
    return {{"constant", nullptr}};
  }
  return packed(rounded(own, digits));
}

Json packed(const Column& column, const RowList& rows, int digits) {
  if (const auto* reals = std::get_if<Reals>(&column.cells)) {
    return packed(*reals, rows, digits);
  }
  Json cells = Json::array();
  if (!column.is_text()) {
    for (const std::size_t row : rows) {
      cells.push_back(std::get<Integers>(column.cells)[row]);
    }
    return packed(std::move(cells));
  }
  Texts levels;
  std::map<std::string_view, std::size_t> codes;
  for (const std::size_t row : rows) {
    const std::string& text = std::get<Texts>(column.cells)[row];
    const auto [code, is_new] = codes.try_emplace(text, levels.size());
    if (is_new) {
      levels.push_back(text);
    }
    cells.push_back(code->second);
  }
  return {{"levels", levels}, {"codes", packed(std::move(cells))}};
}

class BoardWriter {
 public:
  BoardWriter(const Scoreboard& scoreboard, const Board& board)
      : scoreboard_(scoreboard), trials_(scoreboard.trials()), board_(board), rows_(board.rows) {
    rows_.insert(rows_.end(), board.pruned.begin(), board.pruned.end());
  }

  /// What all its trials would take, judged from some.
  double bytes(int digits) const {
    RowList sample = evenly(rows_.size(), 200);
    std::ranges::transform(sample, sample.begin(), [&](auto place) { return rows_[place]; });
    const std::string text =
        columns(sample, digits).dump(-1, ' ', false, Json::error_handler_t::replace);
    return 1.0 * text.size() * rows_.size() / sample.size();
  }

  /// Of the trials that stand out in no way, it keeps about that share.
  Json write(double share, int digits) {
    Json fronts = Json::array();
    for (const Metric& metric : scoreboard_.metrics()) {
      fronts.push_back({{"train", front(metric, scoreboard_.train_seconds())},
                        {"predict", front(metric, scoreboard_.predict_seconds())}});
      if (share < 1) {
        keep_leaders(metric);
      }
    }
    RowList kept;
    Json in_sample = Json::array();
    for (const std::size_t row : rows_) {
      const bool is_drawn = draw(row) < share;
      if (is_drawn || notable_.contains(row) || row == board_.best || row == board_.cheapest ||
          scoreboard_.is_baseline(row)) {
        kept.push_back(row);
        in_sample.push_back(is_drawn ? 1 : 0);
      }
    }
    Json held = columns(kept, digits);
    held["in_sample"] = packed(std::move(in_sample));
    return {{"target", board_.target},
            {"split", board_.split},
            {"name", board_name(board_)},
            {"title", board_title(scoreboard_, board_)},
            {"verdict", verdict(scoreboard_, board_)},
            {"remarks", remarks(scoreboard_, board_)},
            {"best", number_of(board_.best)},
            {"cheapest", number_of(board_.cheapest)},
            {"importance", importance()},
            {"fronts", std::move(fronts)},
            {"all_trials", rows_.size()},
            {"held_trials", kept.size()},
            {"columns", std::move(held)}};
  }

 private:
  /// Spread over [0, 1) by the golden ratio, so that no period of a grid is favoured.
  static double draw(std::size_t row) { return std::fmod(0.6180339887498949 * row, 1.0); }

  Json number_of(std::optional<std::size_t> row) const {
    return row ? Json(scoreboard_.number(*row)) : Json();
  }

  Integers front(const Metric& metric, const Reals& seconds) {
    const RowList rows = scoreboard_.front(board_, metric, seconds);
    Integers numbers;
    for (const std::size_t place : evenly(rows.size(), most_on_front)) {
      notable_.insert(rows[place]);
      numbers.push_back(scoreboard_.number(rows[place]));
    }
    return numbers;
  }

  /// The best trials, and those that were the best when they ran.
  void keep_leaders(const Metric& metric) {
    const Reals& scores = trials_.cells<Reals>(metric.name);
    const auto merit = [&](std::size_t row) { return merit_of(scores[row], metric); };
    RowList rows = board_.rows;
    std::erase_if(rows, [&](std::size_t row) { return scoreboard_.is_baseline(row); });
    RowList best(std::min(always_kept, rows.size()));
    std::ranges::partial_sort_copy(rows, best, std::greater(), merit, merit);
    notable_.insert(best.begin(), best.end());
    std::ranges::sort(rows, {}, [&](std::size_t row) { return scoreboard_.number(row); });
    RowList records;
    for (const std::size_t row : rows) {
      if (records.empty() || merit(row) > merit(records.back())) {
        records.push_back(row);
      }
    }
    for (const std::size_t place : evenly(records.size(), most_on_front)) {
      notable_.insert(records[place]);
    }
  }

  Json importance() const {
    const Table& table = scoreboard_.results().at("importance");
    Json shares = Json::array();
    for (const std::size_t row : board_.importance) {
      shares.push_back({{"parameter", table.cells<Texts>("parameter")[row]},
                        {"share", table.cells<Reals>("share")[row]}});
    }
    return shares;
  }

  Json columns(const RowList& rows, int digits) const {
    const auto column = [&](const std::string& name) {
      return packed(trials_.at(name), rows, digits);
    };
    Json all{{"train", packed(scoreboard_.train_seconds(), rows, digits)},
             {"predict", packed(scoreboard_.predict_seconds(), rows, digits)},
             {"parameters", Json::array()},
             {"retimed", retimed_ranges(rows)}};
    for (const char* name : {"trial", "state", "model", "block", "baseline"}) {
      all[name] = column(name);
    }
    for (const Column* parameter : board_.varied) {
      all["parameters"].push_back({{"name", parameter->name}, {"cells", column(parameter->name)}});
    }
    for (const Metric& metric : scoreboard_.metrics()) {
      all["scores"].push_back({{"mean", column(metric.name)},
                               {"sd", column(metric.name + "_sd")},
                               {"low", column(metric.name + "_low")},
                               {"high", column(metric.name + "_high")}});
    }
    return all;
  }

  /// By trial: the least and the most of its repeats.
  Json retimed_ranges(const RowList& rows) const {
    Json ranges = Json::object();
    for (const std::size_t row : rows) {
      if (const std::optional<std::size_t> place = scoreboard_.retimed(row)) {
        const Table& table = scoreboard_.results().at("retimed");
        for (const std::string step : {"train", "predict"}) {
          ranges[std::to_string(scoreboard_.number(row))][step] =
              Reals{table.cells<Reals>(step + "_seconds_low")[*place],
                    table.cells<Reals>(step + "_seconds_high")[*place]};
        }
      }
    }
    return ranges;
  }

  const Scoreboard& scoreboard_;
  const Table& trials_;
  const Board& board_;
  RowList rows_;
  std::set<std::size_t> notable_;
};

}  // namespace

Json boards_part(const RunView& run, std::size_t most_bytes) {
  std::vector<BoardWriter> writers;
  double in_full = 0;
  double in_short = 0;
  for (const Board& board : run.scoreboard().boards() | std::views::take(most_boards)) {
    const BoardWriter& writer = writers.emplace_back(run.scoreboard(), board);
    in_full += writer.bytes(all_digits);
    in_short += writer.bytes(few_digits);
  }
  Json boards = Json::array();
  for (BoardWriter& writer : writers) {
    boards.push_back(
        writer.write(most_bytes / in_short, in_full <= most_bytes ? all_digits : few_digits));
  }
  return boards;
}

std::set<std::int64_t> featured_trials(const RunView& run, const Table& table, std::size_t most) {
  constexpr std::size_t most_on_board = 24;
  const Integers& cells = table.cells<Integers>("trial");
  const std::set<std::int64_t> present(cells.begin(), cells.end());
  const Scoreboard& scoreboard = run.scoreboard();
  const std::size_t boards = std::clamp<std::size_t>(scoreboard.boards().size(), 1, most);
  std::set<std::int64_t> featured;
  for (const Board& board : scoreboard.boards() | std::views::take(boards)) {
    const std::size_t enough = featured.size() + std::min(most / boards, most_on_board);
    const auto add = [&](std::optional<std::size_t> row) {
      if (row && featured.size() < enough && present.contains(scoreboard.number(*row))) {
        featured.insert(scoreboard.number(*row));
      }
    };
    std::ranges::for_each(std::array{board.best, board.cheapest, board.best_baseline}, add);
    std::ranges::for_each(board.front | std::views::reverse, add);
    std::ranges::for_each(board.rows, add);
  }
  return featured;
}

}  // namespace gridwalk::page
