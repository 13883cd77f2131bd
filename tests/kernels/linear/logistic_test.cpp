#include "kernels/linear/logistic.hpp"

#include <cmath>
#include <numeric>
#include <stdexcept>
#include <string>

#include <gmock/gmock.h>

#include "kernels/core/stop.hpp"
#include "tests/kernels/linear/reference.hpp"
#include "tests/support/features.hpp"
#include "tests/support/instruction_sets.hpp"
#include "tests/support/targets.hpp"

namespace gridwalk {
namespace {

using ::testing::DoubleNear;
using testing::random_features;
using testing::random_targets;

/// Newton's method on the dense one-hot matrix. Of two classes, only the first has weights.
class Reference {
 public:
  Reference(const Features& features, const Targets& targets, double l2)
      : inputs_(testing::with_ones(testing::dense(features))),
        targets_(targets),
        l2_(l2),
        width_(inputs_.columns()),
        weights_((targets.classes == 2 ? 1 : targets.classes) * width_) {
    for (int iteration = 0; iteration < 200; ++iteration) {
      const double before = objective();
      const std::vector<double> start = weights_;
      const std::vector<double> step = newton_step();
      for (int halvings = 0; halvings < 40; ++halvings) {
        for (std::size_t index = 0; index < step.size(); ++index) {
          weights_[index] = start[index] - std::ldexp(step[index], -halvings);
        }
        if (objective() <= before) {
          break;
        }
      }
      if (before - objective() < 1e-11 * before) {
        break;
      }
    }
  }

  std::vector<double> probabilities(std::span<const double> inputs) const {
    std::vector<double> result(targets_.classes);
    for (std::size_t index = 0; index < weights_.size(); ++index) {
      result[index / width_] += weights_[index] * inputs[index % width_];
    }
    const double largest = std::ranges::max(result);
    std::ranges::transform(result, result.begin(), [&](double x) { return std::exp(x - largest); });
    const double total = std::accumulate(result.begin(), result.end(), 0.0);
    std::ranges::transform(result, result.begin(), [&](double x) { return x / total; });
    return result;
  }

  double objective() const {
    double sum = 0;
    for (std::size_t row = 0; row < inputs_.rows(); ++row) {
      sum -= targets_.weight(row) * std::log(probabilities(inputs_.row(row))[targets_.labels[row]]);
    }
    for (std::size_t index = 0; index < weights_.size(); ++index) {
      sum += penalty(index) * weights_[index] * weights_[index] / 2;
    }
    return sum;
  }

 private:
  double penalty(std::size_t index) const { return index % width_ == width_ - 1 ? 0 : l2_; }

  std::vector<double> newton_step() const {
    std::vector<double> gradient(weights_.size());
    Matrix<double> hessian(weights_.size(), weights_.size());
    for (std::size_t row = 0; row < inputs_.rows(); ++row) {
      const auto chances = probabilities(inputs_.row(row));
      for (std::size_t index = 0; index < weights_.size(); ++index) {
        const std::size_t label = index / width_;
        const double input = targets_.weight(row) * inputs_(row, index % width_);
        gradient[index] += input * (chances[label] - std::cmp_equal(targets_.labels[row], label));
        for (std::size_t other = 0; input != 0 && other < weights_.size() / width_; ++other) {
          const double factor = input * chances[label] * ((label == other) - chances[other]);
          for (std::size_t column = 0; column < width_; ++column) {
            hessian(index, other * width_ + column) += factor * inputs_(row, column);
          }
        }
      }
    }
    for (std::size_t index = 0; index < weights_.size(); ++index) {
      gradient[index] += penalty(index) * weights_[index];
      hessian(index, index) += penalty(index) + 1e-10;
    }
    return testing::solve_system(hessian, gradient);
  }

  Matrix<double> inputs_;
  const Targets& targets_;
  double l2_;
  std::size_t width_;
  std::vector<double> weights_;
};

struct Case {
  std::string name;
  std::size_t rows;
  std::vector<testing::BlockShape> blocks;
  testing::TargetShape targets;
  double l2 = 1;
};

std::vector<Case> cases() {
  const testing::BlockShape mixed{.levels = {2, 3, 9, 1}, .numbers = 3};
  const testing::BlockShape shared{.entries = 12, .levels = {3, 3, 3, 4, 2, 5}, .numbers = 14};
  const testing::BlockShape level{.entries = 4, .levels = {4}, .departure_rate = 1};
  return {
      {"two classes", 300, {mixed, mixed}, {2}},
      {"three classes, weighted", 257, {shared, mixed, level}, {.classes = 3, .weighted = true}},
      {"four classes", 200, {mixed}, {4}},
      {"eleven classes", 250, {{.levels = {5}, .numbers = 3}}, {11}},
      {"merged rows", 500, {level, level, level}, {.classes = 3, .weighted = true}},
      {"only shared blocks", 100, {shared, shared}, {2}},
      {"only numbers", 129, {{.numbers = 7}}, {3}},
      {"wider than long", 40, {{.numbers = 150}}, {2}},
      {"no blocks", 50, {}, {3}},
      {"an empty block", 50, {{.entries = 1}, mixed}, {3}},
      {"two rows", 2, {mixed}, {2}},
      {"unseen levels in training", 200, {{.levels = {1, 3, 6}, .unseen_rate = 0.2}}, {3}, 5},
      {"no penalty", 400, {mixed}, {.classes = 3, .noise = 2}, 0},
      {"no penalty, rare levels", 300, {{.levels = {25}, .numbers = 2}}, {3}, 0},
      {"tiny penalty", 300, {mixed, mixed}, {3}, 1e-6},
      {"huge penalty", 300, {mixed, shared}, {3}, 1e9},
      {"separable", 200, {mixed}, {.classes = 3, .noise = 0}, 1e-4},
      {"separable, two classes", 200, {{.numbers = 5}}, {.classes = 2, .noise = 0}, 1e-7},
  };
}

TEST(Logistic, ReachesTheObjectiveOfNewtonsMethod) {
  Random random(1);
  for (const Case& example : cases()) {
    SCOPED_TRACE(example.name);
    const Features features = random_features(example.rows, example.blocks, random);
    const Targets targets = random_targets(features, example.targets, random);
    const double least = Reference(features, targets, example.l2).objective();
    testing::on_each_instruction_set([&] {
      const LogisticModel model = fit_logistic(features, targets, {.l2 = example.l2});
      EXPECT_TRUE(model.converged);
      EXPECT_NEAR(model.objective / least, 1, 1e-5) << model.iterations << " iterations";
    });
  }
}

TEST(Logistic, PredictsAsNewtonsMethodOnNewRowsWithUnseenLevels) {
  Random random(2);
  for (Case& example : cases()) {
    if (example.l2 < 1) {
      continue;
    }
    SCOPED_TRACE(example.name);
    const Features features = random_features(example.rows, example.blocks, random);
    const Targets targets = random_targets(features, example.targets, random);
    const Reference reference(features, targets, example.l2);
    for (testing::BlockShape& block : example.blocks) {
      block.unseen_rate = 0.2;
    }
    const Features fresh = random_features(20, example.blocks, random);
    const Matrix<double> inputs = testing::with_ones(testing::dense(fresh));
    const Matrix<double> found =
        predict(fit_logistic(features, targets, {.l2 = example.l2, .tolerance = 1e-12}), fresh);
    for (std::size_t row = 0; row < fresh.rows; ++row) {
      EXPECT_THAT(reference.probabilities(inputs.row(row)),
                  ::testing::Pointwise(DoubleNear(1e-5),
                                       std::vector(found.row(row).begin(), found.row(row).end())));
    }
  }
}

TEST(Logistic, CopesWithRepeatedBlocksAndNearlyEqualNumbers) {
  Random random(3);
  Features features = random_features(600, {{.levels = {3, 8}, .numbers = 4}}, random);
  const Targets targets = random_targets(features, {3}, random);
  for (int copy = 0; copy < 2; ++copy) {
    features.blocks.push_back(features.blocks.front());
    for (float& number : features.blocks.back().numbers.values()) {
      number += 1e-3 * random.normal();
    }
  }
  for (const double l2 : {1.0, 1e-5, 0.0}) {
    const double least = Reference(features, targets, l2).objective();
    EXPECT_NEAR(fit_logistic(features, targets, {.l2 = l2}).objective / least, 1, 1e-5) << l2;
  }
}

TEST(Logistic, NeedsFewStepsOnRepeatedVariablesOfManyLevels) {
  Random random(6);
  Features once = random_features(20'000, {{.levels = {300, 6, 3}, .numbers = 2}}, random);
  const Targets targets = random_targets(once, {.classes = 3, .noise = 2}, random);
  Features thrice = once;
  thrice.blocks.resize(3, once.blocks.front());
  // Three copies share each weight, which divides its penalty by three.
  const double least = fit_logistic(once, targets, {.l2 = 1, .tolerance = 1e-10}).objective;
  const LogisticModel model = fit_logistic(thrice, targets, {.l2 = 3});
  EXPECT_NEAR(model.objective / least, 1, 1e-5);
  EXPECT_LE(model.iterations, 20);
}

TEST(Logistic, SeparatesWithFiniteWeightsAndNoPenalty) {
  Random random(4);
  const Features features = random_features(150, {{.levels = {4}, .numbers = 5}}, random);
  for (const std::size_t classes : {2, 3}) {
    const Targets targets = random_targets(features, {.classes = classes, .noise = 0}, random);
    const LogisticModel model = fit_logistic(features, targets, {.l2 = 0});
    EXPECT_TRUE(model.converged);
    const Matrix<double> found = predict(model, features);
    for (std::size_t row = 0; row < features.rows; ++row) {
      EXPECT_NEAR(found(row, targets.labels[row]), 1, 1e-6);
    }
  }
}

class LogisticFit : public ::testing::Test {
 public:
  Random random{5};
  Features features = random_features(3000, {{.levels = {40, 30, 7}, .numbers = 9}}, random);
  Targets targets = random_targets(features, {3}, random);
};

TEST_F(LogisticFit, RepeatsBitForBit) {
  const LogisticModel first = fit_logistic(features, targets, {});
  std::vector<std::vector<char>> clutter;
  for (std::size_t round = 1; round < 4; ++round) {
    clutter.emplace_back(round * 4112);
    EXPECT_TRUE(fit_logistic(features, targets, {}) == first);
  }
}

TEST_F(LogisticFit, SaysWhenItRanOutOfIterations) {
  const LogisticModel model = fit_logistic(features, targets, {.most_iterations = 2});
  EXPECT_FALSE(model.converged);
  EXPECT_EQ(model.iterations, 2);
}

TEST_F(LogisticFit, StopsOnRequest) {
  std::stop_source source;
  source.request_stop();
  EXPECT_THROW(fit_logistic(features, targets, {}, source.get_token()), Stopped);
}

TEST_F(LogisticFit, RefusesWhatItCannotUse) {
  EXPECT_THROW(fit_logistic(features, targets, {.l2 = -1}), std::invalid_argument);
  EXPECT_THROW(predict(fit_logistic(features, targets, {}), Features{}), std::invalid_argument);
  const std::vector<void (*)(Targets&)> faults{
      [](Targets& bad) { bad.classes = 4; },
      [](Targets& bad) { bad.classes = 0; },
      [](Targets& bad) { bad.labels.pop_back(); },
      [](Targets& bad) { bad.labels[7] = 3; },
      [](Targets& bad) { bad.weights.assign(bad.labels.size(), -1); },
      [](Targets& bad) { bad.weights.assign(bad.labels.size(), NAN); },
  };
  for (const auto spoil : faults) {
    Targets bad = targets;
    spoil(bad);
    EXPECT_THROW(fit_logistic(features, bad, {}), std::invalid_argument);
  }
}

}  // namespace
}  // namespace gridwalk
