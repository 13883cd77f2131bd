#include "kernels/linear/naive_bayes.hpp"

#include <cmath>
#include <numeric>
#include <stdexcept>

#include <gtest/gtest.h>

#include "kernels/core/stop.hpp"
#include "tests/support/features.hpp"
#include "tests/support/targets.hpp"

namespace gridwalk {
namespace {

using testing::random_features;
using testing::random_targets;

/// The textbook formulas on the dense one-hot matrix.
struct BayesReference {
  const Features& features;
  const Targets& targets;
  double smoothing;
  Matrix<double> inputs = testing::dense(features);

  double sum_in_class(int label, auto&& term) const {
    double sum = 0;
    for (std::size_t row = 0; row < features.rows; ++row) {
      sum += targets.labels[row] == label ? targets.weight(row) * term(inputs.row(row)) : 0;
    }
    return sum;
  }

  double largest_variance() const {
    double largest = 0;
    for (const FeatureBlock& block : features.blocks) {
      for (std::size_t number = 0; number < block.layout.numbers; ++number) {
        double mean = 0;
        double square = 0;
        for (const std::uint32_t entry : block.entry_of_row) {
          const double value = block.numbers(entry, number);
          mean += value / features.rows;
          square += value * value / features.rows;
        }
        largest = std::max(largest, square - mean * mean);
      }
    }
    return largest;
  }

  double joint(std::span<const double> fresh, int label) const {
    const double total = sum_in_class(label, [](auto) { return 1.0; });
    double product = total;
    std::size_t start = 0;
    for (const FeatureBlock& block : features.blocks) {
      const BlockLayout& layout = block.layout;
      const auto variable_of = layout.variable_of_level();
      for (std::size_t level = 0; level < layout.width(); ++level) {
        const std::size_t column = start + level;
        const double sum = sum_in_class(label, [&](auto row) { return row[column]; });
        if (level >= layout.levels()) {
          const auto square = [&](auto row) { return std::pow(row[column] - sum / total, 2); };
          const double variance = sum_in_class(label, square) / total + 1e-9 * largest_variance();
          product *= std::exp(-square(fresh) / variance / 2) / std::sqrt(variance);
        } else if (fresh[column] == 1) {
          const auto* range = &layout.first_level[variable_of[level]];
          product *= (sum + smoothing) / (total + smoothing * (range[1] - range[0]));
        }
      }
      start += layout.width();
    }
    return product;
  }
};

TEST(NaiveBayes, GivesTheTextbooksProbabilities) {
  Random random(1);
  const std::vector<std::vector<testing::BlockShape>> examples{
      {{.levels = {2, 7, 1}, .numbers = 3}, {.entries = 6, .levels = {3, 4}, .numbers = 1}},
      {{.levels = {3, 30}}},
      {{.numbers = 5}, {.entries = 1}},
      {},
  };
  for (auto shapes : examples) {
    const Features features = random_features(300, shapes, random);
    for (testing::BlockShape& shape : shapes) {
      shape.unseen_rate = 0.2;
    }
    const Features fresh = random_features(10, shapes, random);
    const Matrix<double> inputs = testing::dense(fresh);
    for (const std::size_t classes : {2, 3, 5}) {
      const Targets targets = random_targets(features, {classes, 3, classes == 3}, random);
      const BayesReference reference{features, targets, classes / 2.0};
      const auto found = predict(fit_naive_bayes(features, targets, {reference.smoothing}), fresh);
      for (std::size_t row = 0; row < fresh.rows; ++row) {
        std::vector<double> joints(classes);
        for (std::size_t label = 0; label < classes; ++label) {
          joints[label] = reference.joint(inputs.row(row), label);
        }
        const double total = std::accumulate(joints.begin(), joints.end(), 0.0);
        for (std::size_t label = 0; label < classes; ++label) {
          EXPECT_NEAR(found(row, label), joints[label] / total, 1e-11);
        }
      }
    }
  }
}

TEST(NaiveBayes, NumbersThatWereConstantSayNothing) {
  Random random(2);
  const Features fresh = random_features(4, {{.numbers = 2}}, random);
  Features constant = fresh;
  std::ranges::fill(constant.blocks[0].numbers.values(), 0.3F);
  const Targets targets{.classes = 2, .labels = {0, 1, 1, 1}};
  const Matrix<double> found = predict(fit_naive_bayes(constant, targets, {}), fresh);
  for (std::size_t row = 0; row < fresh.rows; ++row) {
    EXPECT_NEAR(found(row, 1), 0.75, 1e-12);
  }
}

TEST(NaiveBayes, GivesProbabilitiesWithNoSmoothingAndAClassOfOneRow) {
  Random random(3);
  const std::vector<testing::BlockShape> shapes{{.levels = {9, 9}, .numbers = 2}};
  const Targets targets{.classes = 2, .labels = {0, 1, 1, 1}};
  const auto model = fit_naive_bayes(random_features(4, shapes, random), targets, {0});
  const Matrix<double> found = predict(model, random_features(30, shapes, random));
  for (std::size_t row = 0; row < found.rows(); ++row) {
    EXPECT_NEAR(found(row, 0) + found(row, 1), 1, 1e-12);
  }
}

TEST(NaiveBayes, StopsOnRequestAndRefusesNegativeSmoothing) {
  Random random(4);
  const Features features = random_features(20, {{.numbers = 2}}, random);
  const Targets targets = random_targets(features, {}, random);
  std::stop_source source;
  source.request_stop();
  EXPECT_THROW(fit_naive_bayes(features, targets, {}, source.get_token()), Stopped);
  EXPECT_THROW(fit_naive_bayes(features, targets, {-1}), std::invalid_argument);
}

}  // namespace
}  // namespace gridwalk
