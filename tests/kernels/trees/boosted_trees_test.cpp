#include "kernels/trees/boosted_trees.hpp"

#include <cmath>
#include <stdexcept>

#include <gtest/gtest.h>

#include "kernels/core/stop.hpp"
#include "tests/kernels/trees/reference.hpp"
#include "tests/support/features.hpp"
#include "tests/support/targets.hpp"

namespace gridwalk {
namespace {

using testing::random_features;
using testing::random_targets;
using testing::Rows;

/// Second-order boosting with exact greedy splits, for numbers or two classes.
class Reference {
 public:
  Reference(const Features& features, const Targets& targets, const BoostingOptions& options)
      : inputs_(testing::dense(features)), targets_(targets), options_(options) {
    const Rows rows = testing::all_rows(features.rows);
    double mean = 0;
    double weight = 0;
    for (const std::size_t row : rows) {
      mean += targets.weight(row) * truth(row);
      weight += targets.weight(row);
    }
    mean /= weight;
    margins_.assign(rows.size(), targets.classes == 0 ? mean : std::log(mean / (1 - mean)));
    for (std::size_t round = 0; round < options.trees; ++round) {
      grow(rows, 0);
    }
  }

  double prediction(std::size_t row) const {
    return targets_.classes == 0 ? margins_[row] : 1 / (1 + std::exp(-margins_[row]));
  }

 private:
  double truth(std::size_t row) const {
    return targets_.classes == 0 ? targets_.values[row] : targets_.labels[row];
  }

  /// The summed first and second derivatives.
  std::pair<double, double> sums(const Rows& rows) const {
    std::pair<double, double> total;
    for (const std::size_t row : rows) {
      const double value = prediction(row);
      total.first += targets_.weight(row) * (value - truth(row));
      total.second += targets_.weight(row) * (targets_.classes == 0 ? 1 : value * (1 - value));
    }
    return total;
  }

  /// XGBoost wants a curvature of 1 in each leaf.
  double score(const Rows& rows) const {
    const auto [slope, curvature] = sums(rows);
    return curvature < 1 ? -1e9 : slope * slope / (curvature + options_.l2);
  }

  void grow(const Rows& rows, std::size_t depth) {
    double best = score(rows);
    std::vector<Rows> children;
    testing::for_each_split(inputs_, rows, [&](const Rows& left, const Rows& right) {
      if (depth < options_.depth && score(left) + score(right) > best) {
        best = score(left) + score(right);
        children = {left, right};
      }
    });
    for (const Rows& child : children) {
      grow(child, depth + 1);
    }
    if (children.empty()) {
      const auto [slope, curvature] = sums(rows);
      for (const std::size_t row : rows) {
        margins_[row] -= options_.learning_rate * slope / (curvature + options_.l2);
      }
    }
  }

  Matrix<double> inputs_;
  const Targets& targets_;
  BoostingOptions options_;
  std::vector<double> margins_;
};

TEST(BoostedTrees, GiveThePredictionsOfPlainBoosting) {
  Random random(1);
  // With so few distinct numbers, XGBoost's histograms lose nothing.
  const std::vector<std::vector<testing::BlockShape>> examples{
      {{.levels = {2, 5, 3, 1}, .unseen_rate = 0.1}, {.entries = 20, .levels = {4}, .numbers = 2}},
      {{.levels = {2, 2, 3, 3}}},
      {{.entries = 25, .numbers = 3}},
      {{.levels = {1}}},
  };
  const BoostingOptions options{.trees = 5, .depth = 2, .learning_rate = 0.4, .l2 = 2};
  for (const auto& shapes : examples) {
    const Features features = random_features(200, shapes, random);
    for (const std::size_t classes : {0, 2}) {
      const Targets targets = random_targets(features, {classes, 0.5, true}, random);
      const Reference reference(features, targets, options);
      const auto found = predict(fit_boosted_trees(features, targets, options), features);
      for (std::size_t row = 0; row < features.rows; ++row) {
        ASSERT_NEAR(found(row, classes / 2), reference.prediction(row), 1e-5);
      }
    }
  }
}

TEST(BoostedTrees, ReachTheRatesOfManyClassesInEachGroup) {
  Random random(2);
  const Features features = random_features(900, {{.entries = 4, .numbers = 1}}, random);
  const Targets targets = random_targets(features, {.classes = 4, .noise = 3}, random);
  const auto& entries = features.blocks[0].entry_of_row;
  Matrix<double> rates(4, 4);
  for (std::size_t row = 0; row < features.rows; ++row) {
    rates(entries[row], targets.labels[row]) += 1.0 / std::ranges::count(entries, entries[row]);
  }
  const auto found =
      predict(fit_boosted_trees(features, targets, {.learning_rate = 0.5}), features);
  for (std::size_t row = 0; row < features.rows; ++row) {
    ASSERT_NEAR(found(row, row % 4), rates(entries[row], row % 4), 1e-3);
  }
}

class Boosting : public ::testing::Test {
 public:
  Random random{3};
  Features features = random_features(150, {{.levels = {4}, .numbers = 3}}, random);
  Targets targets = random_targets(features, {.classes = 0}, random);
};

TEST_F(Boosting, FollowsTheUnitsOfItsTarget) {
  const double plain = predict(fit_boosted_trees(features, targets, {.trees = 3}), features)(0, 0);
  for (double& value : targets.values) {
    value = 1e3 + value * 1e-6;
  }
  EXPECT_NEAR(predict(fit_boosted_trees(features, targets, {.trees = 3}), features)(0, 0),
              1e3 + plain * 1e-6, 1e-10);
}

TEST_F(Boosting, DrawsTheSameRowsWhateverRanBefore) {
  const auto fit = [&](std::uint64_t seed) {
    return fit_boosted_trees(features, targets, {.trees = 4, .row_share = 0.5, .seed = seed});
  };
  const TreeEnsemble first = fit(~0ULL);
  EXPECT_TRUE(fit(~0ULL) == first);
  EXPECT_FALSE(fit(1) == first);
  EXPECT_TRUE(fit(~0ULL) == first);
}

TEST_F(Boosting, TakesNoLimitOnDepth) {
  const auto model = fit_boosted_trees(features, targets, {1, 0, 1, 0});
  EXPECT_NEAR(predict(model, features)(0, 0), targets.values[0], 1e-2);
}

TEST_F(Boosting, StopsOnRequestAndPassesOnRefusals) {
  std::stop_source source;
  source.request_stop();
  EXPECT_THROW(fit_boosted_trees(features, targets, {}, source.get_token()), Stopped);
  EXPECT_THROW(fit_boosted_trees(features, targets, {.l2 = -1}), std::runtime_error);
}

}  // namespace
}  // namespace gridwalk
