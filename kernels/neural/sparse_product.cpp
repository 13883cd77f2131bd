#include "kernels/neural/sparse_product.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/neural/sparse_product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gridwalk::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;

// A tile's terms are the bits of one word, and a strip of as many rows of the right factor stays
// in the first-level cache while the tile's rows pass over it.
constexpr std::size_t tile_terms = 64;
constexpr std::size_t tile_rows = 128;
constexpr std::size_t strip_vectors = 8;

/// A part of the left factor.
struct Tile {
  const float* values = nullptr;
  std::size_t row_stride = 0;
  std::size_t term_stride = 0;
  std::size_t rows = 0;
  std::size_t terms = 0;
  /// For each row, a bit for each term that is not zero.
  std::array<std::uint64_t, tile_rows> nonzero;
};

void mark_along_rows(Tile& tile) {
  const Floats d;
  for (std::size_t row = 0; row < tile.rows; ++row) {
    std::uint64_t zeros = 0;
    for (std::size_t term = 0; term < tile.terms; term += hn::Lanes(d)) {
      const auto values = hn::Load(d, tile.values + row * tile.row_stride + term);
      std::uint64_t bits = 0;
      hn::StoreMaskBits(d, values == hn::Zero(d), reinterpret_cast<std::uint8_t*>(&bits));
      zeros |= bits << term;
    }
    tile.nonzero[row] = ~zeros & (~0ULL >> (tile_terms - tile.terms));
  }
}

void mark_across_rows(Tile& tile) {
  const Floats d;
  const hn::RebindToUnsigned<Floats> words;
  std::array<std::array<std::uint32_t, tile_rows>, 2> halves;
  for (std::size_t half = 0; half < 2; ++half) {
    for (std::size_t row = 0; row < tile.rows; row += hn::Lanes(d)) {
      auto marks = hn::Zero(words);
      auto bit = hn::Set(words, 1);
      for (std::size_t term = 32 * half; term < std::min(tile.terms, 32 * half + 32); ++term) {
        const auto zero = hn::Load(d, tile.values + term * tile.term_stride + row) == hn::Zero(d);
        marks = hn::Or(marks, hn::IfThenZeroElse(hn::RebindMask(words, zero), bit));
        bit += bit;
      }
      hn::StoreU(marks, words, &halves[half][row]);
    }
  }
  for (std::size_t row = 0; row < tile.rows; ++row) {
    tile.nonzero[row] = halves[0][row] | std::uint64_t{halves[1][row]} << 32U;
  }
}

/// Adds the lowest marked term, and clears its mark.
template <std::size_t Vectors>
HWY_INLINE void add_term(std::uint64_t& marks, const float* scales, std::size_t scale_stride,
                         ConstFloatView right, std::array<hn::Vec<Floats>, Vectors>& totals) {
  const Floats d;
  const std::size_t term = __builtin_ctzll(marks);
  marks &= marks - 1;
  const auto scale = hn::Set(d, scales[term * scale_stride]);
  const float* strip = right.data + term * right.stride;
  for (std::size_t part = 0; part < Vectors; ++part) {
    totals[part] = hn::MulAdd(scale, hn::Load(d, strip + part * hn::Lanes(d)), totals[part]);
  }
}

/// One tile times one strip, which is at most `Vectors` wide.
template <std::size_t Vectors>
void multiply_strip(const Tile& tile, ConstFloatView right, FloatView result, bool adds) {
  const Floats d;
  const std::size_t lanes = hn::Lanes(d);
  if constexpr (Vectors > 1) {
    if (right.columns <= (Vectors - 1) * lanes) {
      multiply_strip<Vectors - 1>(tile, right, result, adds);
      return;
    }
  }
  // A narrow strip alternates between two sets of totals, or each sum would wait for the last.
  constexpr bool alternates = Vectors <= 6;
  const std::size_t term_stride = tile.term_stride;
  for (std::size_t row = 0; row < tile.rows; ++row) {
    const float* scales = tile.values + row * tile.row_stride;
    float* sums = result.row(row).data();
    std::array<hn::Vec<Floats>, Vectors> totals;
    std::array<hn::Vec<Floats>, Vectors> others;
    for (std::size_t part = 0; part < Vectors; ++part) {
      totals[part] = adds ? hn::Load(d, sums + part * lanes) : hn::Zero(d);
      others[part] = hn::Zero(d);
    }
    for (std::uint64_t marks = tile.nonzero[row]; marks != 0;) {
      add_term(marks, scales, term_stride, right, totals);
      if (alternates && marks != 0) {
        add_term(marks, scales, term_stride, right, others);
      }
    }
    for (std::size_t part = 0; part < Vectors; ++part) {
      hn::Store(alternates ? totals[part] + others[part] : totals[part], d, sums + part * lanes);
    }
  }
}

void multiply_tiles(ConstFloatView left, Left form, ConstFloatView right, FloatView result) {
  const std::size_t strip = strip_vectors * hn::Lanes(Floats());
  Tile tile;
  tile.row_stride = form == Left::plain ? left.stride : 1;
  tile.term_stride = form == Left::plain ? 1 : left.stride;
  for (std::size_t row = 0; row < result.rows; row += tile_rows) {
    for (std::size_t term = 0; term < right.rows; term += tile_terms) {
      tile.values = left.data + row * tile.row_stride + term * tile.term_stride;
      tile.rows = std::min(tile_rows, result.rows - row);
      tile.terms = std::min(tile_terms, right.rows - term);
      (form == Left::plain ? mark_along_rows : mark_across_rows)(tile);
      for (std::size_t column = 0; column < right.columns; column += strip) {
        const std::size_t columns = std::min(strip, right.columns - column);
        multiply_strip<strip_vectors>(
            tile, right.row_range(term, tile.terms).column_range(column, columns),
            result.row_range(row, tile.rows).column_range(column, columns), term > 0);
      }
    }
  }
}

void multiply_rows(ConstFloatView left, const float* column, FloatView result) {
  const Floats d;
  const std::size_t whole = left.columns / hn::Lanes(d) * hn::Lanes(d);
  const auto in_tail = hn::FirstN(d, left.columns - whole);
  for (std::size_t row = 0; row < left.rows; ++row) {
    const float* values = left.row(row).data();
    auto total = hn::Zero(d);
    if (whole < left.columns) {
      total = hn::IfThenElseZero(in_tail, hn::Load(d, values + whole) * hn::Load(d, column + whole));
    }
    for (std::size_t at = 0; at < whole; at += hn::Lanes(d)) {
      total = hn::MulAdd(hn::Load(d, values + at), hn::Load(d, column + at), total);
    }
    result.row(row)[0] = hn::GetLane(hn::SumOfLanes(d, total));
  }
}

}  // namespace
}  // namespace gridwalk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridwalk {
namespace {

HWY_EXPORT(multiply_tiles);
HWY_EXPORT(multiply_rows);

}  // namespace

bool is_sparse(ConstFloatView factor) {
  const std::size_t rows = std::min<std::size_t>(factor.rows, 8);
  std::size_t zeros = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    zeros += std::ranges::count(factor.row(row * factor.rows / rows), 0.0F);
  }
  return zeros > 0.3 * rows * factor.columns;
}

void multiply_sparse(ConstFloatView left, Left form, ConstFloatView right, FloatView result) {
  HWY_DYNAMIC_DISPATCH(multiply_tiles)(left, form, right, result);
}

void multiply_column(ConstFloatView left, const float* column, FloatView result) {
  HWY_DYNAMIC_DISPATCH(multiply_rows)(left, column, result);
}

}  // namespace gridwalk
#endif
