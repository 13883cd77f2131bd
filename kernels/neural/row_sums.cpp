#include "kernels/neural/row_sums.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/neural/row_sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gridwalk::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;

/// Sums the listed rows in strips of columns whose totals stay in `Vectors` registers, and what
/// is left over in narrower strips.
template <std::size_t Vectors, bool Scaled>
HWY_INLINE void sum_strips(std::span<const std::uint32_t> rows, const float* scales,
                           ConstFloatView source, float* result, Sum sum, std::size_t at = 0) {
  const Floats d;
  const std::size_t lanes = hn::Lanes(d);
  for (; at + (Vectors - 1) * lanes < source.columns; at += Vectors * lanes) {
    std::array<hn::Vec<Floats>, Vectors> totals;
    for (std::size_t part = 0; part < Vectors; ++part) {
      totals[part] = sum == Sum::adds ? hn::Load(d, result + at + part * lanes) : hn::Zero(d);
    }
    for (std::size_t index = 0; index < rows.size(); ++index) {
      const float* strip = source.data + rows[index] * source.stride + at;
      for (std::size_t part = 0; part < Vectors; ++part) {
        const auto term = hn::Load(d, strip + part * lanes);
        if constexpr (Scaled) {
          totals[part] = hn::MulAdd(hn::Set(d, scales[index]), term, totals[part]);
        } else {
          totals[part] += term;
        }
      }
    }
    for (std::size_t part = 0; part < Vectors; ++part) {
      hn::Store(totals[part], d, result + at + part * lanes);
    }
  }
  if constexpr (Vectors > 1) {
    sum_strips<Vectors / 2, Scaled>(rows, scales, source, result, sum, at);
  }
}

void sum_lists(const RowLists& lists, ConstFloatView source, FloatView result, Sum sum) {
  for (std::size_t list = 0; list < lists.size(); ++list) {
    sum_strips<8, false>(lists[list], nullptr, source, result.row(list).data(), sum);
  }
}

void sum_scaled(std::span<const std::uint32_t> rows, const float* scales, ConstFloatView source,
                float* result) {
  sum_strips<8, true>(rows, scales, source, result, Sum::replaces);
}

void sum_down(ConstFloatView source, FloatView sums) {
  const Floats d;
  std::ranges::fill(sums.row(0), 0.0F);
  std::ranges::fill(sums.row(1), 0.0F);
  // A few rows at a time, so that the sums of several columns are under way at once.
  for (std::size_t first = 0; first < source.rows; first += 8) {
    const std::size_t end = std::min(source.rows, first + 8);
    for (std::size_t at = 0; at < source.columns; at += hn::Lanes(d)) {
      auto total = hn::Load(d, &sums.row(0)[at]);
      auto magnitude = hn::Load(d, &sums.row(1)[at]);
      for (std::size_t row = first; row < end; ++row) {
        const auto term = hn::Load(d, &source.row(row)[at]);
        total += term;
        magnitude += hn::Abs(term);
      }
      hn::Store(total, d, &sums.row(0)[at]);
      hn::Store(magnitude, d, &sums.row(1)[at]);
    }
  }
}

}  // namespace
}  // namespace gridwalk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridwalk {
namespace {

HWY_EXPORT(sum_lists);
HWY_EXPORT(sum_scaled);
HWY_EXPORT(sum_down);

}  // namespace

void transpose(const RowLists& lists, std::size_t rows, RowLists& holders) {
  // Counts stand two places on, so that filling each list moves its start to where it belongs.
  holders.first.assign(rows + 2, 0);
  for (const std::uint32_t row : lists.members) {
    ++holders.first[row + 2];
  }
  std::partial_sum(holders.first.begin(), holders.first.end(), holders.first.begin());
  holders.members.resize(lists.members.size());
  for (std::size_t list = 0; list < lists.size(); ++list) {
    for (const std::uint32_t row : lists[list]) {
      holders.members[holders.first[row + 1]++] = list;
    }
  }
  holders.first.pop_back();
}

void sum_rows(const RowLists& lists, ConstFloatView source, FloatView result, Sum sum) {
  HWY_DYNAMIC_DISPATCH(sum_lists)(lists, source, result, sum);
}

void sum_scaled_rows(std::span<const std::uint32_t> rows, const float* scales,
                     ConstFloatView source, float* result) {
  HWY_DYNAMIC_DISPATCH(sum_scaled)(rows, scales, source, result);
}

void sum_columns(ConstFloatView source, FloatView sums) {
  HWY_DYNAMIC_DISPATCH(sum_down)(source, sums);
}

}  // namespace gridwalk
#endif
