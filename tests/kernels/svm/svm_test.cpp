#include "kernels/svm/svm.hpp"

#include <cmath>
#include <stdexcept>
#include <string>

#include <gmock/gmock.h>

#include "kernels/core/stop.hpp"
#include "tests/support/features.hpp"
#include "tests/support/instruction_sets.hpp"
#include "tests/support/targets.hpp"

namespace gridwalk {
namespace {

using testing::random_features;
using testing::random_targets;

/// Plain steps on the pair that breaks the optimality conditions most, with the whole kernel.
class Reference {
 public:
  Reference(const Features& features, const Targets& targets, const SvmOptions& options,
            const SvmModel::Machine& machine)
      : inputs_(testing::dense(features)), gamma_(options.gamma), coefficients_(features.rows) {
    std::vector<double> labels;
    std::vector<double> bounds;
    Matrix<double> kernel(features.rows, features.rows);
    for (std::size_t row = 0; row < features.rows; ++row) {
      const std::size_t label = targets.labels[row];
      labels.push_back((label == machine.first) - (label == machine.second));
      bounds.push_back(labels.back() * options.c * targets.weight(row));
      for (std::size_t other = 0; other < features.rows; ++other) {
        kernel(row, other) = similarity(inputs_.row(row), other);
      }
    }
    std::vector<double> residuals = labels;
    while (step(kernel, bounds, residuals)) {
    }
    for (std::size_t row = 0; row < features.rows; ++row) {
      objective -= coefficients_[row] * (labels[row] + residuals[row]) / 2;
    }
  }

  double decision(std::span<const double> inputs) const {
    double sum = bias_;
    for (std::size_t row = 0; row < inputs_.rows(); ++row) {
      sum += coefficients_[row] * similarity(inputs, row);
    }
    return sum;
  }

  double objective = 0;

 private:
  double similarity(std::span<const double> inputs, std::size_t row) const {
    double distance = 0;
    for (std::size_t column = 0; column < inputs.size(); ++column) {
      const double gap = inputs[column] - inputs_(row, column);
      distance += gap * gap;
    }
    return std::exp(-gamma_ * distance);
  }

  bool step(const Matrix<double>& kernel, std::span<const double> bounds,
            std::span<double> residuals) {
    const auto headroom = [&](std::size_t row) {
      return std::max(bounds[row], 0.0) - coefficients_[row];
    };
    const auto footroom = [&](std::size_t row) {
      return coefficients_[row] - std::min(bounds[row], 0.0);
    };
    std::pair<double, std::size_t> up{-1e9, 0};
    std::pair<double, std::size_t> down{1e9, 0};
    for (std::size_t row = 0; row < bounds.size(); ++row) {
      up = headroom(row) > 1e-12 ? std::max(up, {residuals[row], row}) : up;
      down = footroom(row) > 1e-12 ? std::min(down, {residuals[row], row}) : down;
    }
    bias_ = (up.first + down.first) / 2;
    if (up.first - down.first < 1e-5) {
      return false;
    }
    const double curvature = std::max(2 - 2 * kernel(up.second, down.second), 1e-12);
    const double length =
        std::min({(up.first - down.first) / curvature, headroom(up.second), footroom(down.second)});
    coefficients_[up.second] += length;
    coefficients_[down.second] -= length;
    for (std::size_t row = 0; row < bounds.size(); ++row) {
      residuals[row] -= length * (kernel(up.second, row) - kernel(down.second, row));
    }
    return true;
  }

  Matrix<double> inputs_;
  double gamma_;
  std::vector<double> coefficients_;
  double bias_ = 0;
};

struct Case {
  std::string name;
  std::size_t rows;
  std::vector<testing::BlockShape> blocks;
  testing::TargetShape targets;
  SvmOptions options;
};

TEST(Svm, ReachesTheDualObjectiveAndDecisionsOfPlainSteps) {
  const testing::BlockShape mixed{.levels = {2, 6, 1}, .numbers = 2, .unseen_rate = 0.1};
  const testing::BlockShape shared{
      .entries = 35, .levels = std::vector<std::uint32_t>(20, 3), .numbers = 1, .unseen_rate = 0.1};
  const std::vector<Case> cases{
      {"more than a working set", 601, {{.numbers = 4}}, {2}, {.c = 1, .gamma = 0.3}},
      {"shared entries", 300, {shared, mixed}, {2, 2, true}, {.c = 3, .gamma = 0.05}},
      {"four classes", 150, {mixed}, {4, 1, true}, {.c = 2, .gamma = 0.2}},
      {"a tiny cache", 200, {mixed}, {2}, {.c = 5, .gamma = 0.2, .cache_bytes = 1}},
      {"a large cost", 80, {mixed}, {2}, {.c = 1000, .gamma = 0.3}},
      {"a tiny cost", 80, {mixed}, {2}, {.c = 1e-3, .gamma = 0.3}},
      {"a narrow kernel", 80, {mixed}, {2}, {.c = 1, .gamma = 1e4}},
      {"equal rows", 100, {{.entries = 5, .numbers = 1}}, {2}, {.c = 1, .gamma = 1}},
      {"no inputs", 20, {}, {2}, {.c = 1, .gamma = 1}},
      {"a row in each class", 3, {mixed}, {3}, {.c = 1, .gamma = 1}},
  };
  Random random(1);
  for (const Case& example : cases) {
    SCOPED_TRACE(example.name);
    const Features features = random_features(example.rows, example.blocks, random);
    const Targets targets = random_targets(features, example.targets, random);
    const Features fresh = random_features(101, example.blocks, random);
    const Matrix<double> inputs = testing::dense(fresh);
    std::vector<Reference> references;
    for (const auto& machine : fit_svm(features, targets, example.options).machines) {
      references.emplace_back(features, targets, example.options, machine);
    }
    ASSERT_EQ(references.size(), targets.classes * (targets.classes - 1) / 2);
    testing::on_each_instruction_set([&] {
      const SvmModel model = fit_svm(features, targets, example.options);
      const SvmForecast forecast = predict(model, fresh);
      EXPECT_TRUE(model.converged);
      for (std::size_t index = 0; index < references.size(); ++index) {
        EXPECT_NEAR(model.machines[index].dual_objective / references[index].objective, 1, 1e-4);
        for (std::size_t row = 0; row < fresh.rows; row += 10) {
          ASSERT_NEAR(forecast.decisions(row, index), references[index].decision(inputs.row(row)),
                      0.01);
        }
      }
      EXPECT_TRUE(std::ranges::all_of(forecast.probabilities.values(),
                                      [](double chance) { return chance > 0 && chance < 1; }));
    });
  }
}

TEST(Svm, IsNotSureOfLabelsThatItOnlyLearnedByHeart) {
  Random random(2);
  const Features features = random_features(600, {{.numbers = 6}}, random);
  const Targets noise = random_targets(features, {.classes = 2, .noise = 1e6}, random);
  const SvmForecast forecast = predict(fit_svm(features, noise, {.c = 100, .gamma = 1}), features);
  EXPECT_EQ(forecast.labels, noise.labels);
  for (std::size_t row = 0; row < features.rows; ++row) {
    ASSERT_NEAR(forecast.probabilities(row, 0), 0.5, 0.2);
  }
}

TEST(Svm, IsRightAsOftenAsItSays) {
  Random random(3);
  Features features = random_features(3000, {{.numbers = 3}}, random);
  const Features all = features;
  const Targets truth = random_targets(all, {.classes = 3, .noise = 0.5}, random);
  Targets targets = truth;
  features.rows = 1000;
  features.blocks[0].entry_of_row.resize(features.rows);
  targets.labels.resize(features.rows);
  const SvmForecast forecast = predict(fit_svm(features, targets, {}), all);
  double right = 0;
  double claimed = 0;
  for (std::size_t row = features.rows; row < all.rows; ++row) {
    right += forecast.labels[row] == truth.labels[row] ? 1 / 2000.0 : 0;
    claimed += forecast.probabilities(row, forecast.labels[row]) / 2000;
  }
  EXPECT_GT(right, 0.6);
  EXPECT_NEAR(claimed, right, 0.05);
}

TEST(Svm, CouplingRecoversTheProbabilitiesBehindConsistentPairs) {
  const std::vector<double> truth{0.5, 0.05, 0.3, 0.15};
  Matrix<double> wins(4, 4);
  for (std::size_t index = 0; index < 16; ++index) {
    wins(index / 4, index % 4) = truth[index / 4] / (truth[index / 4] + truth[index % 4]);
  }
  std::vector<double> found(4);
  svm::couple(wins, found);
  EXPECT_THAT(found, ::testing::Pointwise(::testing::DoubleNear(1e-12), truth));
}

TEST(Svm, DoesNotDependOnThreadsOrCache) {
  Random random(4);
  const Features features =
      random_features(700, {{.numbers = 2}, {.entries = 30, .numbers = 20}}, random);
  const Targets targets = random_targets(features, {}, random);
  EXPECT_TRUE(fit_svm(features, targets, {}) ==
              fit_svm(features, targets, {.cache_bytes = sizeof(float) * 300 * 704, .threads = 3}));
}

TEST(Svm, StopsOnRequestAndRefusesWhatItCannotUse) {
  Random random(5);
  const Features features = random_features(30, {{.numbers = 2}}, random);
  const Targets targets = random_targets(features, {}, random);
  std::stop_source source;
  source.request_stop();
  EXPECT_THROW(fit_svm(features, targets, {}, source.get_token()), Stopped);
  EXPECT_THROW(fit_svm(features, targets, {.c = 0}), std::invalid_argument);
  EXPECT_THROW(fit_svm(features, random_targets(features, {0}, random), {}), std::invalid_argument);
  EXPECT_THROW(predict(fit_svm(features, targets, {}), Features{}), std::invalid_argument);
}

}  // namespace
}  // namespace gridwalk
