#include "kernels/cluster/mixture.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include <gtest/gtest.h>

#include "kernels/core/stop.hpp"
#include "tests/kernels/cluster/samples.hpp"
#include "tests/support/instruction_sets.hpp"

namespace gridwalk::testing {
namespace {

Matrix<double> waves(std::size_t count, std::size_t columns) {
  const auto wave = [](std::size_t i, std::size_t j, Random&) {
    return std::sin(std::fmod(0.7 * i * i, 11) + 1.3 * j * (i % 5)) + 0.5 * (i % 3);
  };
  return sample(wave, count, columns);
}

Gaussians at_first_rows(const Matrix<double>& rows, std::size_t k) {
  std::vector<std::uint32_t> first(k);
  std::iota(first.begin(), first.end(), 0);
  return {std::vector(k, 1.0 / k), select_rows(rows, first), {k, rows.columns(), 1}};
}

double plain_log_likelihood(const Matrix<double>& rows, const Gaussians& components) {
  double total = 0;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    double likelihood = 0;
    for (std::size_t component = 0; component < components.weights.size(); ++component) {
      double density = components.weights[component];
      for (std::size_t column = 0; column < rows.columns(); ++column) {
        const double gap = rows(row, column) - components.means(component, column);
        const double variance = components.variances(component, column);
        density *=
            std::exp(-gap * gap / (2 * variance)) / std::sqrt(2 * std::numbers::pi * variance);
      }
      likelihood += density;
    }
    total += std::log(likelihood);
  }
  return total;
}

TEST(Mixture, MatchesScikitLearnFromTheSameStart) {
  struct Known {
    std::size_t rows;
    std::size_t columns;
    std::size_t k;
    int iterations;
    double log_likelihood;
    double bic;
    int in_first;
  };
  // From GaussianMixture(covariance_type="diag", reg_covar=0.01) of scikit-learn 1.2.
  for (const Known& known :
       {Known{46, 138, 3, 5, -5997.912628226781, 15173.597615539511, 28},
        Known{1000, 7, 4, 22, -7114.564268500139, 14636.686098460224, 305},
        Known{97, 1, 2, 18, -108.26600118618586, 239.40555726488864, 47},
        Known{20000, 5, 3, 32, -112760.18774714037, 225837.2870959619, 9460}}) {
    const Matrix<double> rows = waves(known.rows, known.columns);
    on_each_instruction_set([&] {
      const Mixture fit =
          mixture_from(rows, at_first_rows(rows, known.k), {.variance_floor = 0.01});
      EXPECT_EQ(fit.iterations, known.iterations);
      EXPECT_NEAR(fit.log_likelihood / known.log_likelihood, 1, 1e-9);
      EXPECT_NEAR(fit.bic / known.bic, 1, 1e-9);
      EXPECT_EQ(std::ranges::count(fit.labels, 0), known.in_first);
    });
  }
}

TEST(Mixture, GivesTheLikelihoodOfItsComponentsOnAwkwardShapes) {
  for (const std::size_t count : {3, 8, 47, 49, 96, 97, 200}) {
    for (const std::size_t columns : {1, 4, 7}) {
      const Matrix<double> rows = sample(skewed, count, columns, count);
      on_each_instruction_set([&] {
        const Mixture fit = mixture(rows, 3, {.variance_floor = 0.01, .restarts = 2});
        EXPECT_NEAR(fit.log_likelihood, plain_log_likelihood(rows, fit.components), 1e-9);
      });
    }
  }
}

TEST(Mixture, DependsNeitherOnThreadsNorOnWhereTheRowsLie) {
  Matrix<double> rows = waves(30'000, 5);
  const Mixture alone = mixture_from(rows, at_first_rows(rows, 3));
  EXPECT_EQ(mixture_from(rows, at_first_rows(rows, 3), {.threads = 2}).components.means,
            alone.components.means);
  for (double& value : rows.values()) {
    value += 1e8;
  }
  EXPECT_NEAR(mixture_from(rows, at_first_rows(rows, 3)).log_likelihood / alone.log_likelihood, 1,
              1e-6);
}

TEST(Mixture, TheFloorHoldsEqualValuesAndAnEmptyComponentStaysFinite) {
  const Matrix<double> rows = column_of({0, 0, 0, 0});
  const Gaussians start{{0.5, 0.5}, column_of({0, 1e6}), column_of({1, 1})};
  const Mixture fit = mixture_from(rows, start, {.variance_floor = 0.25});
  EXPECT_EQ(fit.components.variances(0, 0), 0.25);
  EXPECT_NEAR(fit.log_likelihood, -2 * std::log(std::numbers::pi / 2), 1e-12);
  EXPECT_EQ(fit.labels, Labels(4, 0));
}

TEST(Mixture, BicFindsThePlantedSize) {
  for (const std::size_t groups : {1, 2, 4}) {
    const auto planted = [&](std::size_t row, std::size_t column, Random& random) {
      return (row % groups == column ? 8 : 0) + random.normal();
    };
    const SizedMixture sized = size_mixture(sample(planted, 400, 4, groups), 6, {.restarts = 3});
    EXPECT_EQ(sized.best.components.weights.size(), groups);
    EXPECT_EQ(sized.best.bic, std::ranges::min(sized.bics));
    EXPECT_TRUE(std::equal(sized.best.labels.begin() + groups, sized.best.labels.end(),
                           sized.best.labels.begin()));
  }
}

TEST(Mixture, RefusesWhatItCannotFitAndStopsOnRequest) {
  const Matrix<double> rows = waves(10, 2);
  EXPECT_THROW(mixture(rows, 11), std::invalid_argument);
  EXPECT_THROW(mixture(rows, 2, {.variance_floor = 0}), std::invalid_argument);
  EXPECT_THROW(mixture(column_of({1, NAN}), 1), std::invalid_argument);
  EXPECT_THROW(mixture_from(rows, at_first_rows(waves(10, 3), 2)), std::invalid_argument);
  std::stop_source stop;
  stop.request_stop();
  EXPECT_THROW(mixture_from(rows, at_first_rows(rows, 2), {.stop = stop.get_token()}), Stopped);
}

}  // namespace
}  // namespace gridwalk::testing
