#include "kernels/stats/parzen.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <gtest/gtest.h>

#include "kernels/core/random.hpp"
#include "tests/support/instruction_sets.hpp"

namespace gridwalk {
namespace {

using Point = std::array<double, 3>;

const std::array bells{Bell::normal(0.2, 0.1), Bell::normal(0.01, 1e-3), Bell::categorical(3, 0.3)};

Point random_point(Random& random) {
  return {random.uniform(), random.chance(0.3) ? NAN : random.uniform(),
          static_cast<double>(random.below(3))};
}

double plain_product(const Point& centre, const Point& point) {
  double product = 1;
  for (std::size_t axis = 0; axis < point.size(); ++axis) {
    const Bell& bell = bells[axis];
    if (const double distance = centre[axis] - point[axis]; !std::isnan(distance)) {
      product *= std::exp(bell.peak -
                          std::min<double>(std::pow(bell.sharpness * distance, 2), bell.depth));
    }
  }
  return product;
}

TEST(Parzen, AgreesWithAPlainSumOverItsLatestCentres) {
  testing::on_each_instruction_set([] {
    constexpr std::size_t capacity = 37;
    Random random(1);
    Parzen parzen(bells.size(), capacity);
    std::vector<std::pair<Point, double>> centres;
    for (int round = 0; round < 100; ++round) {
      const Point point = random_point(random);
      double sum = 0.5;
      for (const auto& [centre, weight] :
           std::span(centres).last(std::min(capacity, centres.size()))) {
        sum += weight * plain_product(centre, point);
      }
      ASSERT_NEAR(parzen.log_sum(point, bells, 0.5), std::log(sum), 1e-4) << round;
      centres.emplace_back(point, 0.1 + random.uniform());
      parzen.add(point, centres.back().second);
    }
  });
}

TEST(Parzen, BellsAreDensities) {
  Parzen parzen(1, 1);
  const auto density = [&](double place, Bell bell) {
    return std::exp(parzen.log_sum(std::array{place}, std::array{bell}, 1e-12));
  };
  parzen.add(std::array{0.5});
  // The standard normal density at 1 is 0.24197.
  EXPECT_NEAR(density(0.6, Bell::normal(0.1, 1e-9)), 2.4197, 1e-3);
  parzen.add(std::array{1.0});
  EXPECT_NEAR(density(1, Bell::categorical(4, 0.2)) / 4, 0.85, 1e-5);
  EXPECT_NEAR(density(2, Bell::categorical(4, 0.2)) / 4, 0.05, 1e-5);
}

TEST(Parzen, SurvivesProductsBeyondTheRangeOfAFloat) {
  testing::on_each_instruction_set([] {
    const std::vector<double> point(200, 0.5);
    const std::vector<Bell> narrow(point.size(), Bell::normal(1e-3, 0.01));
    Parzen parzen(point.size(), 1);
    parzen.add(point);
    EXPECT_NEAR(parzen.log_sum(point, narrow, 1), 200 * narrow[0].peak, 0.05);
  });
}

}  // namespace
}  // namespace gridwalk
