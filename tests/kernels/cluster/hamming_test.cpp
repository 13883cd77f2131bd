#include "kernels/cluster/hamming.hpp"

#include <algorithm>
#include <vector>

#include <gtest/gtest.h>

#include "kernels/core/random.hpp"
#include "tests/support/instruction_sets.hpp"

namespace gridwalk {
namespace {

using Words = std::vector<std::uint64_t>;

/// The rows count from 1.
std::vector<std::uint32_t> plain_ranking(const Words& query, const Words& rows, std::size_t bits) {
  std::vector<std::pair<int, int>> keys;
  for (std::size_t start = 0; start < rows.size(); start += query.size()) {
    int distance = 0;
    for (std::size_t bit = 0; bit < bits; ++bit) {
      distance += static_cast<int>(((rows[start + bit / 64] ^ query[bit / 64]) >> (bit % 64)) & 1U);
    }
    keys.emplace_back(distance, -std::ssize(keys));
  }
  std::ranges::sort(keys);
  std::vector<std::uint32_t> ranking(keys.size());
  std::ranges::transform(keys, ranking.begin(), [](const auto& key) { return 1 - key.second; });
  return ranking;
}

TEST(Hamming, RanksAsCountingBitByBitDoes) {
  testing::on_each_instruction_set([] {
    for (std::uint64_t seed = 0; seed < 200; ++seed) {
      Random random(seed);
      Words query(1 + random.below(seed % 2 == 0 ? 2 : BitRows::most_words));
      Words rows(query.size() * (seed == 0 ? BitRows::most_searched : 1 + random.below(40)));
      std::ranges::generate(query, [&] { return random.bits(); });
      std::ranges::generate(rows, [&] { return random.bits(); });
      const std::size_t bits = 64 * query.size() - (seed % 5 == 0 ? 0 : random.below(64));
      std::vector<std::uint32_t> expected = plain_ranking(query, rows, bits);
      expected.resize(1 + random.below(expected.size()));
      std::vector<std::uint32_t> nearest(expected.size());
      // Rows that equal the query stand on both sides of those searched.
      const std::size_t count = rows.size() / query.size();
      BitRows table(count + 2, query.size());
      table.set(0, query);
      table.set(count + 1, query);
      for (std::size_t row = 0; row < count; ++row) {
        table.set(row + 1, std::span(rows).subspan(row * query.size()));
      }
      table.find_nearest({.query = query, .bits = bits, .first = 1, .count = count}, nearest);
      ASSERT_EQ(nearest, expected) << seed;
    }
  });
}

TEST(Hamming, RefusesMoreNeighboursOrBitsThanThereAre) {
  std::vector<std::uint32_t> nearest(2);
  EXPECT_THROW(BitRows(1, 1).find_nearest({Words(1), 64, 0, 1}, nearest), std::invalid_argument);
  EXPECT_THROW(BitRows(2, 1).find_nearest({Words(1), 65, 0, 2}, nearest), std::invalid_argument);
}

}  // namespace
}  // namespace gridwalk
