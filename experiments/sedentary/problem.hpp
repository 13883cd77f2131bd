#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <vector>

#include "experiments/sedentary/person.hpp"
#include "experiments/toolkit/evaluation/problem.hpp"

namespace gridwalk::sedentary {

/// The most buckets of history that a row can have.
inline constexpr int highest_order = 24;

/// Whether any two buckets in a row have a level.
bool has_rows(const Person& person, Minute width);

/// The level of the next bucket, for one bucket size. A row's time is the start of its own bucket.
class NextLevelProblem : public Problem {
 public:
  NextLevelProblem(const std::vector<Person>& people, Minute width,
                   Coverage coverage = Coverage::labelled);

  const Observations& observations() const override { return observations_; }

  /// By `category` and `order`: a block for each lag.
  Inputs inputs(const Setting& setting) const override;

  /// `persistence`: the next level is this one. Its probabilities are the rates of each step from
  /// level to level in the training rows.
  FittedBaseline fit_baseline(std::string_view name, const Rows& training) const override;

 protected:
  Observations& own_observations() { return observations_; }

 private:
  /// What each row sees that many buckets back.
  struct Lag {
    std::once_flag made;
    std::vector<std::uint32_t> entries;
    std::vector<std::uint32_t> levels;
  };

  const Lag& lag(int back) const;

  Observations observations_;
  /// The bucket table. The `highest_order` buckets up to a row's own are neighbours in it.
  std::vector<Variable> variables_;
  std::vector<std::uint32_t> entry_of_row_;
  /// One entry for each level, so that a kernel can merge the rows of equal history.
  Variable level_;
  mutable std::array<Lag, highest_order> lags_;
};

}  // namespace gridwalk::sedentary
