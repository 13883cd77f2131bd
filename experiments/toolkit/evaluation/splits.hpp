#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "experiments/toolkit/evaluation/problem.hpp"
#include "kernels/core/random.hpp"

namespace gridwalk {

Rows all_rows(const Observations& observations);

/// Both parts are in the order of the rows.
struct Split {
  Rows train;
  Rows test;
};

struct FoldRequest {
  /// `participant`, `time` or `shuffled`.
  std::string split;
  int folds = 5;
  int repeats = 1;
  std::uint64_t seed = 0;
  /// Keeps a fifth of the rows out of all folds, by the rule of the split, for `final_fold`.
  bool sets_rows_aside = false;
};

/// The folds of one problem under one split. They depend on the seed and the rows, never on a
/// trial, so comparisons between trials are paired. The observations must outlive them.
class Folds {
 public:
  Folds(const Observations& observations, const FoldRequest& request);

  const Observations& observations() const { return observations_; }
  /// The split in use, which differs from that asked for where the rows cannot serve it.
  const std::string& split() const { return split_; }
  /// Over all repeats.
  int count() const { return folds_ * static_cast<int>(fold_of_row_.size()); }
  /// How the folds differ from those asked for, or empty.
  const std::string& note() const { return note_; }
  /// Why there are no usable folds, or empty.
  const std::string& obstacle() const { return obstacle_; }

  /// For each row, the fold of the first repeat that tests it. Negative if none does.
  const std::vector<int>& fold_of_row() const { return fold_of_row_.front(); }

  /// Of those counted, `final_fold`, or that of a refit, which trains on all rows.
  Split fold(int index) const;

  /// Sets a tenth of a fold's training rows aside as `test`, by the rule of the folds. Either part
  /// may be empty if the rows are very few.
  Split validation(const Rows& training, int index) const;

  /// The stream for any other draw that all trials must share on this fold.
  Random random(int index) const;

 private:
  void set_rows_aside();
  void add_note(const std::string& sentence);
  void settle(const FoldRequest& request);
  /// One part in `parts` as `test`: whole people if there are enough, else the latest rows or,
  /// if the split is shuffled, random ones.
  Split split_off(const Rows& rows, std::size_t parts, std::size_t enough_people,
                  const Random& random) const;
  std::vector<int> deal_people(Random random) const;
  std::vector<int> cut_in_time() const;
  std::vector<int> deal_rows(Random random) const;

  const Observations& observations_;
  Random random_;
  std::string split_;
  int folds_;
  std::string note_;
  std::string obstacle_;
  /// The folds are made from its `train`.
  Split final_;
  /// For each repeat.
  std::vector<std::vector<int>> fold_of_row_;
};

}  // namespace gridwalk
