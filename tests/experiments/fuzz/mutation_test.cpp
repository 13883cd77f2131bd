#include <gtest/gtest.h>

#include "kernels/core/random.hpp"
#include "tests/experiments/fuzz/target.hpp"

namespace gridwalk::fuzz {
namespace {

void mutate(std::string& bytes, Random& random) {
  const std::size_t place = random.below(bytes.size());
  const std::size_t length = 1 + random.below(8);
  switch (random.below(6)) {
    case 0:
      bytes[place] = static_cast<char>(random.below(256));
      break;
    case 1:
      bytes[place] = static_cast<char>(bytes[place] + (random.chance(0.5) ? 1 : -1));
      break;
    case 2:
      bytes.insert(place, bytes.substr(random.below(bytes.size()), length));
      break;
    case 3:
      bytes.erase(place + 1, length);
      break;
    default:
      bytes[place] = bytes[random.below(bytes.size())];
  }
}

class ChangedInput : public ::testing::TestWithParam<const char*> {};

TEST_P(ChangedInput, IsReadOrRefusedWithAMessage) {
  constexpr int rounds = 6'000;
  const Target& target = targets().at(GetParam());
  const std::vector<std::string> seeds = target.seeds();
  for (const std::string& seed : seeds) {
    ASSERT_TRUE(target.accepts(seed)) << ::testing::PrintToString(seed);
  }
  Random random(1);
  int accepted = 0;
  for (int round = 0; round < rounds; ++round) {
    std::string bytes = seeds[round % seeds.size()];
    for (auto changes = 1 + random.below(3); changes > 0; --changes) {
      mutate(bytes, random);
    }
    ASSERT_NO_THROW(accepted += target.accepts(bytes) ? 1 : 0) << ::testing::PrintToString(bytes);
  }
  EXPECT_GT(accepted, rounds / 50);
  EXPECT_LT(accepted, rounds - rounds / 50);
}

INSTANTIATE_TEST_SUITE_P(Parsers, ChangedInput,
                         ::testing::Values("tables", "times", "journal", "models"));

}  // namespace
}  // namespace gridwalk::fuzz
