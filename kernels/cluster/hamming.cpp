#include "kernels/cluster/hamming.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <stdexcept>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cluster/hamming.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gridwalk::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Each target compiles std::popcount to the instruction that it has.
void find_nearest(std::span<const std::uint64_t> query, std::span<const std::uint64_t> rows,
                  std::size_t bits, std::span<std::uint32_t> nearest) {
  const hn::CappedTag<std::uint32_t, 8> d;
  const std::size_t count = rows.size() / query.size();
  const std::size_t last = (bits - 1) / 64;
  const std::uint64_t last_mask = ~std::uint64_t{0} >> (63 - (bits - 1) % 64);

  // A key holds the distance above the row's age, so all keys differ and sort as the rows should.
  std::array<std::uint32_t, most_hamming_rows + 8> keys;
  for (std::size_t row = 0; row < count; ++row) {
    const std::uint64_t* words = rows.data() + row * query.size();
    std::uint64_t distance = std::popcount((words[last] ^ query[last]) & last_mask);
#pragma GCC unroll 8
    for (std::size_t word = 0; word < last; ++word) {
      distance += std::popcount(words[word] ^ query[word]);
    }
    keys[row] = distance * most_hamming_rows + (count - 1 - row);
  }
  const auto largest = hn::Set(d, std::numeric_limits<std::uint32_t>::max());
  hn::StoreU(largest, d, &keys[count]);

  // Keys that were taken lie below `floor`, and wrap around to the top. No branch depends on data.
  auto floor = hn::Zero(d);
  for (std::uint32_t& position : nearest) {
    auto least = largest;
    for (std::size_t row = 0; row < count; row += hn::Lanes(d)) {
      least = hn::Min(least, hn::Sub(hn::LoadU(d, &keys[row]), floor));
    }
    const auto key = hn::Add(hn::MinOfLanes(d, least), floor);
    position = count - 1 - hn::GetLane(key) % most_hamming_rows;
    floor = hn::Add(key, hn::Set(d, 1));
  }
}

}  // namespace
}  // namespace gridwalk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridwalk {

HWY_EXPORT(find_nearest);

void nearest_by_hamming(std::span<const std::uint64_t> query, std::span<const std::uint64_t> rows,
                        std::size_t bits, std::span<std::uint32_t> nearest) {
  constexpr std::size_t most_bits = std::numeric_limits<std::uint32_t>::max() / most_hamming_rows;
  if (bits == 0 || bits > std::min(64 * query.size(), most_bits - 1) ||
      rows.size() > most_hamming_rows * query.size() ||
      rows.size() < nearest.size() * query.size()) {
    throw std::invalid_argument("nearest_by_hamming: too few or too many bits or rows");
  }
  HWY_DYNAMIC_DISPATCH(find_nearest)(query, rows, bits, nearest);
}

}  // namespace gridwalk
#endif
