#include "kernels/cluster/kmeans.hpp"

#include <algorithm>

#include <gmock/gmock.h>

#include "kernels/cluster/silhouette.hpp"
#include "kernels/core/stop.hpp"
#include "tests/kernels/cluster/samples.hpp"
#include "tests/support/instruction_sets.hpp"

namespace gridwalk {
namespace {

using testing::column_of;
using ::testing::ElementsAre;
using testing::sample;

Labels plain_nearest(const Matrix<double>& rows, const Matrix<double>& centres) {
  Labels labels(rows.rows());
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    for (std::uint32_t centre = 1; centre < centres.rows(); ++centre) {
      if (squared_distance(rows.row(row), centres.row(centre)) <
          squared_distance(rows.row(row), centres.row(labels[row]))) {
        labels[row] = centre;
      }
    }
  }
  return labels;
}

KMeans plain_lloyd(const Matrix<double>& rows, Matrix<double> centres, double tolerance) {
  const Labels one_cluster(rows.rows());
  const double variance =
      make_partition(rows, one_cluster, cluster_means(rows, one_cluster, 1)).inertia /
      rows.values().size();
  Labels labels = plain_nearest(rows, centres);
  for (int iterations = 1;; ++iterations) {
    const auto old_centres = std::exchange(centres, cluster_means(rows, labels, centres.rows()));
    const auto old_labels = std::exchange(labels, plain_nearest(rows, centres));
    if (labels == old_labels ||
        squared_distance(centres.values(), old_centres.values()) <= tolerance * variance) {
      return {make_partition(rows, labels, centres), iterations};
    }
  }
}

TEST(KMeans, TakesTheSameStepsAsPlainLloyd) {
  for (const auto& [name, shape] : testing::tie_free_shapes()) {
    for (const auto& [columns, k] : {std::pair{1, 4}, {3, 1}, {7, 6}, {37, 9}}) {
      SCOPED_TRACE(name + ", columns " + std::to_string(columns));
      const auto rows = sample(shape, 1001, columns);
      const auto centres = kmeans_plus_plus(rows, k, Random(2));
      for (const double tolerance : {0.0, 1e-2}) {
        const KMeans expected = plain_lloyd(rows, centres, tolerance);
        testing::on_each_instruction_set([&] {
          const KMeans fit = kmeans_from(rows, centres, {.tolerance = tolerance});
          EXPECT_EQ(fit.iterations, expected.iterations);
          EXPECT_TRUE(fit.partition.labels == expected.partition.labels);
          EXPECT_NEAR(fit.partition.inertia / expected.partition.inertia, 1, 1e-9);
          EXPECT_TRUE(nearest_centres(rows, fit.partition.centres) == fit.partition.labels);
        });
      }
    }
  }
}

TEST(KMeans, RepeatsAtAnyNumberOfThreadsAndKeepsItsBestStart) {
  const auto rows = sample(testing::skewed, 30'000, 7);
  const Partition one = kmeans(rows, 8, {.restarts = 5}).partition;
  const Partition three = kmeans(rows, 8, {.restarts = 5, .threads = 3}).partition;
  EXPECT_TRUE(one.labels == three.labels && one.centres == three.centres);
  EXPECT_EQ(one.inertia, three.inertia);
  std::vector<double> inertias(5);
  for (std::size_t start = 0; start < inertias.size(); ++start) {
    inertias[start] =
        kmeans_from(rows, kmeans_plus_plus(rows, 8, Random(1).keyed(start))).partition.inertia;
  }
  EXPECT_EQ(one.inertia, std::ranges::min(inertias));
}

TEST(KMeans, SeedsFindSmallFarGroups) {
  const auto rows =
      sample([](auto row, auto,
                Random& random) { return (row < 4 ? 1e4 * (row + 1) : 0) + random.normal(); },
             20'000, 5);
  EXPECT_THAT(kmeans(rows, 5, {.restarts = 1}).partition.sizes, ElementsAre(19'996, 1, 1, 1, 1));
}

TEST(KMeans, GivesAnEmptyClusterTheFarthestRow) {
  const KMeans fit = kmeans_from(column_of({0, 1, 2, 10, 11, 30}), column_of({1, 11, -100}));
  EXPECT_EQ(fit.partition.centres, column_of({1, 10.5, 30}));
  const KMeans alike = kmeans_from(column_of({0, 1, 10, 11}), column_of({0, 0}));
  EXPECT_THAT(alike.partition.labels, ElementsAre(0, 0, 1, 1));
}

TEST(KMeans, RefusesMoreClustersThanDistinctRows) {
  const auto rows = column_of({0.1, 0.1, 0.7, 0.1, 0.7});
  EXPECT_EQ(kmeans(rows, 2).partition.inertia, 0);
  EXPECT_THAT([&] { kmeans(rows, 3); },
              ::testing::ThrowsMessage<std::invalid_argument>(
                  ::testing::HasSubstr("only 2 of the rows are distinct")));
  EXPECT_THROW(kmeans_from(rows, column_of({0.1, 0.7, 3})), std::invalid_argument);
  EXPECT_THROW(kmeans(rows, 0), std::invalid_argument);
  EXPECT_THROW(kmeans(column_of({1, NAN}), 1), std::invalid_argument);
  EXPECT_THROW(nearest_centres(rows, Matrix<double>(2, 2)), std::invalid_argument);
}

TEST(KMeans, StopsOnRequest) {
  std::stop_source source;
  source.request_stop();
  const auto rows = column_of({1, 2, 3});
  EXPECT_THROW(kmeans_from(rows, column_of({1}), {.stop = source.get_token()}), Stopped);
}

double plain_silhouette(const Matrix<double>& rows, const Labels& labels, std::size_t k) {
  double total = 0;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    std::vector<double> means(k);
    for (std::size_t other = 0; other < rows.rows(); ++other) {
      const double others =
          std::ranges::count(labels, labels[other]) - (labels[other] == labels[row] ? 1 : 0);
      means[labels[other]] += std::sqrt(squared_distance(rows.row(row), rows.row(other))) / others;
    }
    const double own = std::exchange(means[labels[row]], INFINITY);
    const double next = std::ranges::min(means);
    total += std::isnan(own) ? 0 : (next - own) / std::max(next, own);
  }
  return total / rows.rows();
}

TEST(Silhouette, EqualsItsDefinition) {
  for (const auto& [name, shape] : testing::tie_free_shapes()) {
    const auto rows = sample(shape, 101, 5);
    Labels labels = kmeans(rows, 4).partition.labels;
    labels[std::ranges::find(labels, 1) == labels.begin() ? 1 : 0] = 4;
    const double expected = plain_silhouette(rows, labels, 5);
    testing::on_each_instruction_set(
        [&, &name = name] { EXPECT_NEAR(silhouette(rows, labels, 2), expected, 1e-12) << name; });
  }
}

TEST(Silhouette, IsUndefinedForOneClusterAndForSingleRows) {
  const auto rows = column_of({1, 2, 4});
  EXPECT_TRUE(std::isnan(silhouette(rows, {3, 3, 3})));
  EXPECT_TRUE(std::isnan(silhouette(rows, {0, 1, 2})));
  EXPECT_DOUBLE_EQ(silhouette(rows, {0, 0, 5}), (2.0 / 3 + 1.0 / 2) / 3);
  EXPECT_EQ(silhouette(column_of({1, 1, 1, 1}), {0, 0, 1, 1}), 0);
}

}  // namespace
}  // namespace gridwalk
