#include "kernels/cluster/ward.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include <gmock/gmock.h>

#include "kernels/cluster/ward/merge_loop.hpp"
#include "kernels/core/stop.hpp"
#include "tests/kernels/cluster/samples.hpp"
#include "tests/support/instruction_sets.hpp"
#include "tests/support/thread_team.hpp"

namespace gridwalk {
namespace {

using testing::column_of;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::sample;
using ::testing::ThrowsMessage;

/// Replays a tree on the full matrix of squared heights, kept by Lance and Williams's formula, and
/// checks that each merge is a cheapest one.
void expect_cheapest_merges(const Matrix<double>& rows, const Linkage& linkage) {
  const std::size_t count = rows.rows();
  ASSERT_EQ(linkage.size(), count - 1);
  Matrix<double> squares(2 * count, 2 * count);
  for (std::size_t a = 0; a < count; ++a) {
    for (std::size_t b = 0; b < count; ++b) {
      squares(a, b) = squared_distance(rows.row(a), rows.row(b));
    }
  }
  std::vector<std::uint32_t> active(count);
  std::iota(active.begin(), active.end(), 0);
  std::vector<double> sizes(count, 1);
  for (const auto [left, right, height, size] : linkage) {
    const double square = squares(left, right);
    ASSERT_LT(left, right);
    ASSERT_EQ(std::erase(active, left) + std::erase(active, right), 2);
    ASSERT_NEAR(height, std::sqrt(square), 1e-11 * height);
    ASSERT_EQ(size, sizes[left] + sizes[right]);
    const std::size_t made = sizes.size();
    double least = square;
    for (const auto other : active) {
      least = std::min({least, squares(left, other), squares(right, other)});
      squares(made, other) = squares(other, made) =
          ((sizes[left] + sizes[other]) * squares(left, other) +
           (sizes[right] + sizes[other]) * squares(right, other) - sizes[other] * square) /
          (size + sizes[other]);
    }
    // With heights that never fall, no pair elsewhere can have been cheaper either.
    ASSERT_LE(square, least * (1 + 1e-11));
    active.push_back(made);
    sizes.push_back(size);
  }
  EXPECT_TRUE(std::ranges::is_sorted(linkage, {}, &Merge::height));
}

void check_shapes(const std::map<std::string, testing::Shape>& shapes) {
  for (const auto& [name, shape] : shapes) {
    for (const auto& [count, columns] : {std::pair{2, 3}, {17, 2}, {700, 1}, {600, 7}, {290, 50}}) {
      SCOPED_TRACE(name + ", " + std::to_string(count) + " x " + std::to_string(columns));
      const auto rows = sample(shape, count, columns);
      const Linkage expected = ward(rows);
      expect_cheapest_merges(rows, expected);
      testing::on_each_instruction_set([&] {
        EXPECT_TRUE(ward(rows, {.search = WardSearch::tree}) == expected);
        EXPECT_TRUE(ward(rows, {.search = WardSearch::product}) == expected);
      });
    }
  }
}

TEST(Ward, MakesTheCheapestMergesOnEveryScale) {
  check_shapes(testing::tie_free_shapes());
}

TEST(Ward, MakesCheapestMergesAmongTiesAndCopies) {
  check_shapes(testing::tied_shapes());
}

TEST(Ward, BreaksTiesByFirstRows) {
  EXPECT_THAT(
      ward(column_of({2, 1, 3, 0})),
      ElementsAre(Merge{0, 1, 1, 2}, Merge{2, 4, std::sqrt(3), 3}, Merge{3, 5, std::sqrt(6), 4}));
  EXPECT_THAT(ward(column_of({5, 9, 9, 5, 5})),
              ElementsAre(Merge{0, 3, 0, 2}, Merge{4, 5, 0, 3}, Merge{1, 2, 0, 2},
                          ::testing::Field(&Merge::size, 5)));
}

TEST(Ward, GivesOneTreeAtAnyNumberOfRanksAndThreads) {
  for (const auto& shape : {testing::Shape(testing::skewed), testing::tied_shapes()["tenths"]}) {
    const auto rows = sample(shape, 6000, 6);
    const Linkage expected = ward(rows);
    for (const auto search : {WardSearch::tree, WardSearch::product}) {
      EXPECT_TRUE(ward(rows, {.search = search, .threads = 3}) == expected);
      for (const int ranks : {2, 5}) {
        testing::on_thread_team(ranks, [&](Team& team) {
          const int threads = 1 + team.rank() % 2;
          EXPECT_TRUE(ward(rows, {.search = search, .threads = threads, .team = &team}) ==
                      expected);
        });
      }
    }
  }
}

/// Compares with every cluster, and counts how often it is asked.
class CountingSearch final : public NeighbourSearch {
 public:
  explicit CountingSearch(const Clusters& clusters) : clusters_(clusters) {}

  std::size_t least_shared() const override { return 1; }
  void merged(Slot /*kept*/, Slot /*gone*/) override {}
  void find(std::span<const Slot> queries, std::span<Neighbour> found) override {
    asked += queries.size();
    std::ranges::transform(queries, found.begin(), [&](Slot query) {
      Neighbour nearest;
      for (Slot slot = 0; slot < clusters_.slots(); ++slot) {
        if (slot != query && clusters_.size(slot) > 0) {
          nearest = std::min(nearest, clusters_.neighbour(query, slot));
        }
      }
      return nearest;
    });
  }

  std::size_t asked = 0;

 private:
  const Clusters& clusters_;
};

TEST(Ward, NeedsAFewSearchesForEachRowWhereOnlyOnePairIsMutual) {
  const auto line = sample([](auto row, auto, auto&) { return row * row; }, 1000, 1);
  const auto simplex = sample([](auto row, auto column, auto&) { return row == column; }, 200, 200);
  for (const auto& rows : {line, simplex}) {
    std::vector<std::uint32_t> all(rows.rows());
    std::iota(all.begin(), all.end(), 0);
    Clusters clusters(rows, all, std::vector<std::uint32_t>(all.size(), 1), 1);
    CountingSearch search(clusters);
    SoloTeam team;
    std::vector<Join> joins;
    merge_all(clusters, search, {team, 1, {}}, joins);
    EXPECT_LT(search.asked, 7 * rows.rows());
  }
}

TEST(Ward, RefusesWhatItCannotCluster) {
  EXPECT_THAT([] { ward(column_of({1, NAN})); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("row 2, column 1 is not a number")));
  EXPECT_THROW(ward(column_of({1, 1e200})), std::invalid_argument);
  EXPECT_THROW(ward(column_of({})), std::invalid_argument);
}

TEST(Ward, StopsOnRequest) {
  std::stop_source source;
  source.request_stop();
  EXPECT_THROW(ward(sample(testing::skewed, 50, 30), {.stop = source.get_token()}), Stopped);
}

TEST(Cut, GivesExactlyKNestedClustersWhereHeightsTie) {
  for (const auto& [name, shape] : testing::tied_shapes()) {
    const auto linkage = ward(sample(shape, 40, 2));
    Labels coarser(40);
    for (std::size_t k = 1; k <= 40; ++k) {
      const Labels labels = cut(linkage, k);
      std::set<std::pair<std::uint32_t, std::uint32_t>> pairs;
      for (std::size_t row = 0; row < labels.size(); ++row) {
        pairs.emplace(labels[row], coarser[row]);
      }
      ASSERT_EQ(std::set(labels.begin(), labels.end()).size(), k) << name;
      ASSERT_EQ(pairs.size(), k) << name;
      coarser = labels;
    }
    EXPECT_THROW(cut(linkage, 41), std::invalid_argument);
  }
}

TEST(Cut, NumbersClustersByTheirMeans) {
  const auto rows = column_of({1e9 + 50, 1e9 + 1, 1e9 + 20, 1e9 + 3, 1e9 + 52});
  const Partition partition = cut(ward(rows), 3, rows);
  EXPECT_THAT(partition.labels, ElementsAre(2, 0, 1, 0, 2));
  EXPECT_THAT(partition.sizes, ElementsAre(2, 1, 2));
  EXPECT_EQ(partition.centres, column_of({1e9 + 2, 1e9 + 20, 1e9 + 51}));
  EXPECT_EQ(partition.inertia, 4);
  EXPECT_THAT(cut(ward(column_of({3})), 1), ElementsAre(0));
}

}  // namespace
}  // namespace gridwalk
