#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/report/columns.hpp"
#include "engine/store/result_file.hpp"
#include "engine/study/trial.hpp"

namespace gridwalk {

/// The tables that a Scoreboard reads. Only `retimed` may be absent.
inline const Texts scoreboard_tables{"trials",     "choosing", "comparisons",
                                     "importance", "metrics",  "retimed"};

/// The trials of one target and split. Rows are those of the table `trials`.
struct Board {
  std::string target;
  std::string split;
  /// The complete trials, baselines too, best first.
  RowList rows;
  RowList pruned;
  /// The parameters in which its models differ.
  std::vector<const Column*> varied;
  std::optional<std::size_t> best;
  /// The fastest to train that is not shown to be worse. One fold cannot tell, and gives none.
  std::optional<std::size_t> cheapest;
  std::optional<std::size_t> best_baseline;
  /// By the first metric and the time of training, fastest first.
  RowList front;
  /// Its rows in the tables of these names; the most important parameter comes first.
  std::optional<std::size_t> choosing;
  RowList importance;
};

/// A run's rankings, read from its tables, which must outlive it. Where `gridwalk retime` has timed
/// a trial, that time counts, also for the front and the cheapest trial.
class Scoreboard {
 public:
  explicit Scoreboard(const Results& results);

  const Results& results() const { return results_; }
  const Table& trials() const { return trials_; }
  const std::vector<Metric>& metrics() const { return metrics_; }
  /// The one that ranks.
  const Metric& metric() const { return metrics_.front(); }
  const std::vector<Board>& boards() const { return boards_; }
  bool is_synthetic() const { return results_.attributes.at("synthetic") == "true"; }
  /// The scores that rank are of a balanced sample of the test rows, and `natural_` ones of all.
  bool balances_test_rows() const {
    return std::ranges::contains(metrics_, "natural_" + metric().name, &Metric::name);
  }
  /// All but `model`.
  std::vector<const Column*> parameters() const;

  std::int64_t number(std::size_t row) const { return numbers_[row]; }
  const std::string& text(std::string_view column, std::size_t row) const {
    return trials_.cells<Texts>(column)[row];
  }
  bool is_baseline(std::size_t row) const { return baselines_[row] != 0; }
  double score(std::size_t row) const { return scores_[row]; }
  const Reals& train_seconds() const { return train_seconds_; }
  const Reals& predict_seconds() const { return predict_seconds_; }

  std::optional<std::size_t> row_of(std::int64_t trial) const;
  /// A trial's row in the table of that name.
  std::optional<std::size_t> comparison(std::size_t row) const;
  std::optional<std::size_t> retimed(std::size_t row) const;
  std::size_t retimed_trials() const { return retimed_.size(); }

  /// The models that no other beats on the metric without taking longer, fastest first.
  RowList front(const Board& board, const Metric& metric, const Reals& seconds) const;

 private:
  using RowOfTrial = std::unordered_map<std::int64_t, std::size_t>;

  void prefer_retimed();
  void gather_boards();
  void rank(Board& board) const;
  void find_cheapest(Board& board) const;
  std::vector<const Column*> varied_parameters(const Board& board) const;
  bool has_flag(std::size_t row, std::string_view flag) const;

  const Results& results_;
  const Table& trials_;
  std::vector<Metric> metrics_;
  const Integers& numbers_;
  const Integers& baselines_;
  const Reals& scores_;
  Reals train_seconds_;
  Reals predict_seconds_;
  RowOfTrial rows_;
  RowOfTrial comparisons_;
  RowOfTrial retimed_;
  std::vector<Board> boards_;
};

}  // namespace gridwalk
