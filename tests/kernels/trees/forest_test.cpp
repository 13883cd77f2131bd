#include "kernels/trees/forest.hpp"

#include <cmath>
#include <stdexcept>

#include <gtest/gtest.h>

#include "kernels/core/levels.hpp"
#include "kernels/core/stop.hpp"
#include "tests/kernels/trees/reference.hpp"
#include "tests/support/features.hpp"
#include "tests/support/instruction_sets.hpp"
#include "tests/support/targets.hpp"

namespace gridwalk {
namespace {

using testing::random_features;
using testing::random_targets;
using testing::Rows;

/// Holds a tree to the definition: each split is as good as any, and each leaf has a reason.
struct Auditor {
  const Features& features;
  const Targets& targets;
  TreeOptions options;
  Matrix<double> inputs = testing::dense(features);

  double target(std::size_t row, std::size_t output) const {
    return targets.classes == 0 ? targets.values[row] : std::cmp_equal(targets.labels[row], output);
  }

  double mean(const Rows& rows, std::size_t output) const {
    double sum = 0;
    double weight = 0;
    for (const std::size_t row : rows) {
      sum += targets.weight(row) * target(row, output);
      weight += targets.weight(row);
    }
    return sum / weight;
  }

  /// For classes, the squared error of their indicators is the Gini impurity times the weight.
  double impurity(const Rows& rows) const {
    double sum = 0;
    for (std::size_t output = 0; output < std::max<std::size_t>(targets.classes, 1); ++output) {
      const double centre = mean(rows, output);
      for (const std::size_t row : rows) {
        sum += targets.weight(row) * std::pow(target(row, output) - centre, 2);
      }
    }
    return sum;
  }

  double least_impurity(const Rows& rows) const {
    double least = INFINITY;
    testing::for_each_split(inputs, rows, [&](const Rows& left, const Rows& right) {
      if (std::min(left.size(), right.size()) >= options.least_leaf_rows) {
        least = std::min(least, impurity(left) + impurity(right));
      }
    });
    return least;
  }

  std::pair<Rows, Rows> children(const Tree::Node& node, const Rows& rows) const {
    std::pair<Rows, Rows> sides;
    for (const std::size_t row : rows) {
      std::vector<std::uint32_t> keys;
      for (const FeatureBlock& block : features.blocks) {
        keys.resize(keys.size() + block.layout.variables());
        LevelReader(block).read(block.entry_of_row[row],
                                std::span(keys).last(block.layout.variables()));
        for (const float number : block.numbers.row(block.entry_of_row[row])) {
          keys.push_back(order_key(number));
        }
      }
      (node.range.holds(keys[node.input]) ? sides.first : sides.second).push_back(row);
    }
    return sides;
  }

  void check(const Tree& tree, const Matrix<double>& predicted, std::uint32_t place,
             const Rows& rows, std::size_t depth) const {
    const Tree::Node& node = tree.nodes[place];
    const bool is_deepest = options.depth > 0 && depth == options.depth;
    if (node.next == place) {
      EXPECT_TRUE(is_deepest || impurity(rows) < 1e-20 || std::isinf(least_impurity(rows)));
      for (std::size_t output = 0; output < predicted.columns(); ++output) {
        EXPECT_NEAR(predicted(rows.back(), output), mean(rows, output), 1e-10);
      }
      return;
    }
    ASSERT_FALSE(is_deepest || impurity(rows) < 1e-20);
    const auto [left, right] = children(node, rows);
    ASSERT_GE(std::min(left.size(), right.size()), options.least_leaf_rows);
    ASSERT_NEAR(impurity(left) + impurity(right), least_impurity(rows), 1e-8);
    check(tree, predicted, node.next, left, depth + 1);
    check(tree, predicted, node.next + 1, right, depth + 1);
  }
};

TEST(Tree, TakesTheBestSplitAtEveryNode) {
  Random random(1);
  const testing::BlockShape shared{.entries = 11, .levels = {3, 2, 5}, .numbers = 2};
  const std::vector<std::vector<testing::BlockShape>> examples{
      {{.levels = {2, 9, 1}, .numbers = 2, .unseen_rate = 0.1}, shared},
      {shared, {.entries = 3, .levels = {4}}},
      {{.numbers = 3}, {.entries = 60, .numbers = 1}},
      {},
  };
  for (const auto& shapes : examples) {
    const Features features = random_features(90, shapes, random);
    for (const std::size_t classes : {0, 2, 3, 6, 14}) {
      for (const TreeOptions& options : {TreeOptions{}, {.depth = 3}, {.least_leaf_rows = 7}}) {
        const Targets targets = random_targets(features, {classes, 1, random.chance(0.5)}, random);
        const TreeEnsemble model = fit_tree(features, targets, options);
        Auditor{features, targets, options}.check(model.trees.front(), predict(model, features), 0,
                                                  testing::all_rows(features.rows), 0);
      }
    }
  }
}

Features one_number(const std::vector<float>& values) {
  Random random(0);
  Features features = random_features(values.size(), {{.numbers = 1}}, random);
  std::ranges::copy(values, features.blocks[0].numbers.values().begin());
  return features;
}

TEST(Tree, SplitsHalfwayBetweenTheValuesAtTheNode) {
  const float next = std::nextafter(5.0F, 6.0F);
  const TreeEnsemble model =
      fit_tree(one_number({-3, -0.0F, 0, 5, next, std::nextafter(next, 6.0F)}),
               {.values = {1, 2, 4, 5, 6, 7}}, {});
  const std::vector<float> asked{-1e30F, -1.5F, -1.49F, 2.5F, 2.51F, 5, next, 6};
  const std::vector<double> expected{1, 1, 3, 3, 5, 5, 6, 7};
  const Matrix<double> found = predict(model, one_number(asked));
  for (std::size_t row = 0; row < asked.size(); ++row) {
    EXPECT_NEAR(found(row, 0), expected[row], 1e-12) << asked[row];
  }
}

TEST(Tree, FindsAStepAmongRanksTooManyForShortKeys) {
  Random random(2);
  const Features features = random_features(70'000, {{.numbers = 2}}, random);
  Targets targets{.classes = 2};
  for (std::size_t row = 0; row < features.rows; ++row) {
    targets.labels.push_back(features.blocks[0].numbers(row, 1) > 0.3 ? 1 : 0);
  }
  testing::on_each_instruction_set([&] {
    const Matrix<double> found = predict(fit_tree(features, targets, {.depth = 1}), features, 2);
    for (std::size_t row = 0; row < features.rows; ++row) {
      ASSERT_EQ(found(row, 1), targets.labels[row]);
    }
  });
}

TEST(Tree, IgnoresRowsOfNoWeight) {
  const Features features = one_number({1, 2, 3});
  const auto model = fit_tree(features, {.values = {1, 100, 3}, .weights = {1, 0, 1}}, {});
  EXPECT_EQ(predict(model, features)(1, 0), 1);
}

class Forest : public ::testing::Test {
 public:
  Random random{3};
  Features features = random_features(
      400,
      {{.levels = std::vector<std::uint32_t>(8, 3), .departure_rate = 1},
       {.entries = 40, .levels = std::vector<std::uint32_t>(8, 3), .departure_rate = 1}},
      random);
  Targets targets = random_targets(features, {.classes = 3, .weighted = true}, random);
};

TEST_F(Forest, FindsTheBestColumnAsOftenAsItTriesIt) {
  const Auditor auditor{features, targets};
  const Rows rows = testing::all_rows(features.rows);
  const double least = auditor.least_impurity(rows);
  for (const double share : {0.25, 0.9375}) {
    const ForestOptions options{{.depth = 1}, 600, share, false};
    double best = 0;
    for (const Tree& tree : fit_forest(features, targets, options).trees) {
      const auto [left, right] = auditor.children(tree.nodes.front(), rows);
      best += auditor.impurity(left) + auditor.impurity(right) < least + 1e-9 ? 1 : 0;
    }
    EXPECT_NEAR(best / options.trees, share, 0.05);
  }
}

TEST_F(Forest, DrawsMoreColumnsUntilOneVaries) {
  const ForestOptions options{.trees = 3, .column_share = 0.01, .bootstrap = false};
  const Matrix<double> found = predict(fit_forest(features, targets, options), features);
  const Matrix<double> whole = predict(fit_tree(features, targets, {}), features);
  for (std::size_t row = 0; row < features.rows; ++row) {
    EXPECT_NEAR(found(row, targets.labels[row]), whole(row, targets.labels[row]), 1e-12);
  }
}

TEST_F(Forest, LeavesEachRowOutOfAThirdOfItsTrees) {
  // Only the trees that drew the one row with a value can predict it for that row.
  Targets spike{.values = std::vector<double>(features.rows)};
  spike.values[5] = 1;
  const Matrix<double> found = predict(fit_forest(features, spike, {.trees = 1000}), features);
  EXPECT_NEAR(found(5, 0), 1 - std::exp(-1), 0.05);
}

TEST_F(Forest, DependsOnTheSeedAndNotOnTheThreads) {
  const auto fit = [&](std::uint64_t seed, int threads) {
    return fit_forest(features, targets, {.tree = {.seed = seed, .threads = threads}, .trees = 9});
  };
  EXPECT_TRUE(fit(1, 1) == fit(1, 3));
  EXPECT_FALSE(fit(1, 1) == fit(2, 1));
}

TEST_F(Forest, StopsOnRequestAndRefusesWhatItCannotUse) {
  std::stop_source source;
  source.request_stop();
  EXPECT_THROW(fit_forest(features, targets, {}, source.get_token()), Stopped);
  EXPECT_THROW(fit_forest(features, targets, {.trees = 0}), std::invalid_argument);
  EXPECT_THROW(fit_forest(features, targets, {.column_share = 2}), std::invalid_argument);
  EXPECT_THROW(predict(fit_tree(features, targets, {}), one_number({1})), std::invalid_argument);
}

}  // namespace
}  // namespace gridwalk
