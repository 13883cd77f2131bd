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

constexpr std::size_t most_lanes = BitRows::spare_words;
using Words = hn::CappedTag<std::uint64_t, most_lanes>;

/// The bits in which a vector of rows, whose words lie `stride` apart, differs from the query.
HWY_INLINE hn::Vec<Words> distances_from(const BitRows::Search& search, const std::uint64_t* words,
                                         std::size_t stride) {
  const Words d;
  // Counting by the byte is the quick way, and 31 words cannot overflow one.
#if HWY_TARGET == HWY_SCALAR
  const Words counter;
#else
  const hn::Repartition<std::uint8_t, Words> counter;
#endif
  const auto differing = [&](std::size_t word) HWY_ATTR {
    return hn::Xor(hn::LoadU(d, words + word * stride), hn::Set(d, search.query[word]));
  };
  const std::size_t last = (search.bits - 1) / 64;
  const auto last_mask = hn::Set(d, ~std::uint64_t{0} >> (63 - (search.bits - 1) % 64));
  auto counts = hn::PopulationCount(hn::BitCast(counter, hn::And(differing(last), last_mask)));
  for (std::size_t word = 0; word < last; ++word) {
    counts = hn::Add(counts, hn::PopulationCount(hn::BitCast(counter, differing(word))));
  }
#if HWY_TARGET == HWY_SCALAR
  return counts;
#else
  return hn::SumsOf8(counts);
#endif
}

void search_rows(const BitRows::Search& search, const std::uint64_t* cells, std::size_t stride,
                 std::span<std::uint32_t> nearest) {
  const Words wide;
  const hn::Rebind<std::uint32_t, Words> narrow;
  const hn::CappedTag<std::uint32_t, most_lanes> d;
  const std::size_t count = search.count;
  constexpr int age_bits = std::countr_zero(BitRows::most_searched);

  // A key holds the distance above the row's age, so all keys differ and sort as the rows should.
  std::array<std::uint32_t, BitRows::most_searched + most_lanes> keys;
  for (std::size_t row = 0; row < count; row += hn::Lanes(wide)) {
    const auto distances =
        hn::TruncateTo(narrow, distances_from(search, cells + search.first + row, stride));
    const auto ages = hn::Sub(hn::Set(narrow, count - 1 - row), hn::Iota(narrow, 0));
    // The ages of rows past the last are negative, which puts their keys above all others.
    hn::StoreU(hn::Or(hn::ShiftLeft<age_bits>(distances), ages), narrow, &keys[row]);
  }
  const auto largest = hn::Set(d, std::numeric_limits<std::uint32_t>::max());
  hn::StoreU(largest, d, &keys[(count + hn::Lanes(wide) - 1) & -hn::Lanes(wide)]);

  // Keys that were taken lie below `floor`, and wrap around to the top. No branch depends on data.
  auto floor = hn::Zero(d);
  for (std::uint32_t& position : nearest) {
    auto least = largest;
    for (std::size_t row = 0; row < count; row += hn::Lanes(d)) {
      least = hn::Min(least, hn::Sub(hn::LoadU(d, &keys[row]), floor));
    }
    const auto key = hn::Add(hn::MinOfLanes(d, least), floor);
    position = search.first + count - 1 - hn::GetLane(key) % BitRows::most_searched;
    floor = hn::Add(key, hn::Set(d, 1));
  }
}

}  // namespace
}  // namespace gridwalk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridwalk {

HWY_EXPORT(search_rows);

BitRows::BitRows(std::size_t rows, std::size_t words)
    : rows_(rows), words_(words), cells_(rows * words + spare_words) {}

void BitRows::set(std::size_t row, std::span<const std::uint64_t> words) {
  for (std::size_t word = 0; word < words_; ++word) {
    cells_[word * rows_ + row] = words[word];
  }
}

void BitRows::find_nearest(const Search& search, std::span<std::uint32_t> nearest) const {
  if (search.bits == 0 || search.bits > 64 * std::min({words_, search.query.size(), most_words}) ||
      search.count < nearest.size() || search.count > most_searched ||
      search.first + search.count > rows_) {
    throw std::invalid_argument("a search of bit rows has too few or too many bits or rows");
  }
  HWY_DYNAMIC_DISPATCH(search_rows)(search, cells_.data(), rows_, nearest);
}

}  // namespace gridwalk
#endif
