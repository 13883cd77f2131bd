#include "kernels/cluster/hamming.hpp"

#include <algorithm>
#include <vector>

#include <gtest/gtest.h>

#include "kernels/core/random.hpp"
#include "tests/support/instruction_sets.hpp"

namespace gridwalk {
namespace {

using Words = std::vector<std::uint64_t>;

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
  std::ranges::transform(keys, ranking.begin(), [](const auto& key) { return -key.second; });
  return ranking;
}

TEST(Hamming, RanksAsCountingBitByBitDoes) {
  testing::on_each_instruction_set([] {
    for (std::uint64_t seed = 0; seed < 200; ++seed) {
      Random random(seed);
      Words query(1 + random.below(seed % 2 == 0 ? 2 : 23));
      Words rows(query.size() * (seed == 0 ? most_hamming_rows : 1 + random.below(40)));
      std::ranges::generate(query, [&] { return random.bits(); });
      std::ranges::generate(rows, [&] { return random.bits(); });
      const std::size_t bits = 64 * query.size() - (seed % 5 == 0 ? 0 : random.below(64));
      std::vector<std::uint32_t> expected = plain_ranking(query, rows, bits);
      expected.resize(1 + random.below(expected.size()));
      std::vector<std::uint32_t> nearest(expected.size());
      nearest_by_hamming(query, rows, bits, nearest);
      ASSERT_EQ(nearest, expected) << seed;
    }
  });
}

TEST(Hamming, RefusesMoreNeighboursOrBitsThanThereAre) {
  std::vector<std::uint32_t> nearest(2);
  EXPECT_THROW(nearest_by_hamming(Words(1), Words(1), 64, nearest), std::invalid_argument);
  EXPECT_THROW(nearest_by_hamming(Words(1), Words(2), 65, nearest), std::invalid_argument);
}

}  // namespace
}  // namespace gridwalk
