#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace gridwalk {

/// For each byte, the places of its set bits.
alignas(32) inline constexpr auto set_bits = [] {
  std::array<std::array<std::uint32_t, 8>, 256> places{};
  for (unsigned byte = 0; byte < places.size(); ++byte) {
    std::size_t count = 0;
    for (unsigned bits = byte; bits != 0; bits &= bits - 1) {
      places[byte][count++] = std::countr_zero(bits);
    }
  }
  return places;
}();

/// How far beyond the numbers that it lists `list_marked` may write.
inline constexpr std::size_t marked_slack = 8;

/// Lists first + Step × i for each set bit i among `Bits`, with no branch, and returns how many.
/// Highway's Compress does the same, but in version 1.0 it copies a table on each call under AVX2.
template <std::size_t Bits, unsigned Step = 1, class Index>
[[gnu::always_inline]] inline std::size_t list_marked(const std::uint8_t* marks, Index first,
                                                      Index* listed) {
  std::size_t count = 0;
  for (unsigned bit = 0; bit < Bits; bit += 8) {
    const std::uint8_t byte = marks[bit / 8];
    const auto& places = set_bits[byte];
    Index* target = listed + count;
#pragma omp simd
    for (std::size_t index = 0; index < 8; ++index) {
      target[index] = first + Step * (bit + places[index]);
    }
    count += std::popcount(byte);
  }
  return count;
}

}  // namespace gridwalk
