#include "kernels/core/parallel.hpp"

#include <stdexcept>
#include <string>
#include <vector>

#include <gmock/gmock.h>

namespace gridwalk {
namespace {

TEST(ParallelFor, VisitsEachIndexOnce) {
  std::vector<int> visits(1000);
  parallel_for(visits.size(), 3, [&](std::size_t index) { ++visits[index]; });
  EXPECT_THAT(visits, ::testing::Each(1));
}

TEST(ParallelFor, ThrowsTheFailureOfTheLowestIndex) {
  const auto fail_from_17 = [](std::size_t index) {
    if (index >= 17) {
      throw std::runtime_error(std::to_string(index));
    }
  };
  for (const int threads : {1, 2, 4}) {
    EXPECT_THAT([&] { parallel_for(100, threads, fail_from_17); },
                ::testing::ThrowsMessage<std::runtime_error>(::testing::StrEq("17")));
  }
}

}  // namespace
}  // namespace gridwalk
