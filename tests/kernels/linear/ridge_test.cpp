#include "kernels/linear/ridge.hpp"

#include <numeric>
#include <stdexcept>

#include <gtest/gtest.h>

#include "tests/kernels/linear/reference.hpp"
#include "tests/support/features.hpp"
#include "tests/support/instruction_sets.hpp"
#include "tests/support/targets.hpp"

namespace gridwalk {
namespace {

using testing::random_features;
using testing::random_targets;

std::vector<double> solve_normal_equations(const Features& features, const Targets& targets,
                                           double l2) {
  const Matrix<double> inputs = testing::with_ones(testing::dense(features));
  Matrix<double> products(inputs.columns(), inputs.columns());
  std::vector<double> sums(inputs.columns());
  for (std::size_t column = 0; column < sums.size(); ++column) {
    products(column, column) = column + 1 < sums.size() ? l2 : 0;
    for (std::size_t row = 0; row < inputs.rows(); ++row) {
      const double input = targets.weight(row) * inputs(row, column);
      sums[column] += input * targets.values[row];
      for (std::size_t other = 0; other < sums.size(); ++other) {
        products(column, other) += input * inputs(row, other);
      }
    }
  }
  return testing::solve_system(products, sums);
}

TEST(Ridge, PredictsAsTheNormalEquations) {
  Random random(1);
  const testing::BlockShape level{.entries = 4, .levels = {4}, .departure_rate = 1};
  const std::vector<std::pair<std::vector<testing::BlockShape>, double>> examples{
      {{{.levels = {2, 30}, .numbers = 3}, {.entries = 9, .levels = {3, 3}, .numbers = 20}}, 1},
      {{level, level}, 10},
      {{{.numbers = 12}}, 0},
      {{{.numbers = 230}}, 5},
      {{}, 1},
  };
  for (const auto& example : examples) {
    const double l2 = example.second;
    const Features features = random_features(200, example.first, random);
    const Targets targets = random_targets(features, {.classes = 0, .weighted = l2 > 1}, random);
    const std::vector<double> weights = solve_normal_equations(features, targets, l2);
    const Features fresh = random_features(10, example.first, random);
    const Matrix<double> inputs = testing::with_ones(testing::dense(fresh));
    testing::on_each_instruction_set([&] {
      const RidgeModel model = fit_ridge(features, targets, {.l2 = l2});
      EXPECT_TRUE(model.converged);
      const Matrix<double> found = predict(model, fresh);
      for (std::size_t row = 0; row < fresh.rows; ++row) {
        const auto cells = inputs.row(row);
        EXPECT_NEAR(found(row, 0),
                    std::inner_product(cells.begin(), cells.end(), weights.begin(), 0.0), 1e-4);
      }
    });
  }
}

TEST(Ridge, FollowsTheUnitsOfItsTarget) {
  Random random(2);
  const Features features = random_features(100, {{.levels = {5}, .numbers = 2}}, random);
  const Targets targets = random_targets(features, {.classes = 0}, random);
  const double plain = predict(fit_ridge(features, targets, {}), features)(0, 0);
  for (const auto& [scale, shift] : {std::pair{1e-12, 0.0}, {1, 1e9}, {0, 7}}) {
    Targets moved = targets;
    for (double& value : moved.values) {
      value = scale * value + shift;
    }
    EXPECT_NEAR(predict(fit_ridge(features, moved, {}), features)(0, 0), scale * plain + shift,
                1e-5 * scale);
  }
  EXPECT_THROW(fit_ridge(features, random_targets(features, {}, random), {}),
               std::invalid_argument);
}

}  // namespace
}  // namespace gridwalk
