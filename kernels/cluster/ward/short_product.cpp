#include "kernels/cluster/ward/short_product.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cluster/ward/short_product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gridwalk::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<std::int32_t, short_padding>;
using Vector = hn::Vec<Tag>;
constexpr Tag tag;
constexpr hn::Rebind<float, Tag> float_tag;
constexpr std::size_t lanes = hn::MaxLanes(tag);

Rounding round_to_shorts(std::span<const double> point, std::span<const double> origin, float steps,
                         std::span<float> gaps, std::span<ShortPair> rounded) {
  const hn::CappedTag<double, short_padding> wide_tag;
  const hn::Rebind<float, decltype(wide_tag)> narrow_tag;
  auto squares = hn::Zero(narrow_tag);
  auto more_squares = squares;
  const auto take = [&](std::size_t first, auto& sums) HWY_ATTR {
    const auto gap = hn::DemoteTo(narrow_tag, hn::Sub(hn::LoadU(wide_tag, &point[first]),
                                                      hn::LoadU(wide_tag, &origin[first])));
    hn::StoreU(gap, narrow_tag, &gaps[first]);
    sums = hn::MulAdd(gap, gap, sums);
  };
  for (std::size_t first = 0; first < point.size(); first += 2 * hn::Lanes(wide_tag)) {
    take(first, squares);
    take(first + hn::Lanes(wide_tag), more_squares);
  }
  const float squared_norm =
      hn::GetLane(hn::SumOfLanes(narrow_tag, hn::Add(squares, more_squares)));
  const float step = std::max(std::sqrt(squared_norm), 1e-15F) / steps;
  const auto scale = hn::Set(float_tag, 1 / step);
  const hn::Rebind<std::int16_t, Tag> short_tag;
  auto* shorts = reinterpret_cast<std::int16_t*>(rounded.data());
  for (std::size_t first = 0; first < point.size(); first += lanes) {
    const auto whole = hn::NearestInt(hn::Mul(hn::LoadU(float_tag, &gaps[first]), scale));
    hn::StoreU(hn::DemoteTo(short_tag, whole), short_tag, shorts + first);
  }
  return {step, squared_norm};
}

/// In each lane, the running sum of the dot products of two pairs.
struct PairSums {
  Vector sums;
  Vector other_sums;

#if HWY_TARGET == HWY_SCALAR
  // One lane cannot be split in two.
  HWY_INLINE void add(Vector a, Vector b) {
    const auto x = std::bit_cast<ShortPair>(hn::GetLane(a));
    const auto y = std::bit_cast<ShortPair>(hn::GetLane(b));
    sums = hn::Add(sums, hn::Set(tag, x.first * y.first + x.second * y.second));
  }
#else
  HWY_INLINE void add(Vector a, Vector b) {
    const hn::Repartition<std::int16_t, Tag> halves;
    sums = hn::ReorderWidenMulAccumulate(tag, hn::BitCast(halves, a), hn::BitCast(halves, b), sums,
                                         other_sums);
  }
#endif

  HWY_INLINE Vector total() const { return hn::RearrangeToOddPlusEven(sums, other_sums); }
};

/// `Rows` rows times two vectors of the strip, with all the sums in registers.
template <std::size_t Rows>
HWY_INLINE void multiply_block(MatrixView<const ShortPair> rows, const ShortPair* strip,
                               MatrixView<float> products) {
  PairSums sums[Rows][2];
  for (auto& row : sums) {
    row[0] = row[1] = {hn::Zero(tag), hn::Zero(tag)};
  }
  for (std::size_t pair = 0; pair < rows.columns; ++pair) {
    const auto* line = reinterpret_cast<const std::int32_t*>(strip + pair * strip_width);
    const Vector left = hn::LoadU(tag, line);
    const Vector right = hn::LoadU(tag, line + lanes);
    for (std::size_t row = 0; row < Rows; ++row) {
      const Vector own = hn::Set(tag, std::bit_cast<std::int32_t>(rows.row(row)[pair]));
      sums[row][0].add(own, left);
      sums[row][1].add(own, right);
    }
  }
  for (std::size_t row = 0; row < Rows; ++row) {
    for (std::size_t half = 0; half < 2; ++half) {
      hn::StoreU(hn::ConvertTo(float_tag, sums[row][half].total()), float_tag,
                 &products.row(row)[half * lanes]);
    }
  }
}

void multiply_shorts(MatrixView<const ShortPair> rows, const ShortPair* strip,
                     MatrixView<float> products) {
  constexpr std::size_t block = lanes == 16 ? 8 : 4;
  for (std::size_t first = 0; first < strip_width; first += 2 * lanes) {
    const auto part = products.column_range(first, 2 * lanes);
    std::size_t row = 0;
    for (; row + block <= rows.rows; row += block) {
      multiply_block<block>(rows.row_range(row, block), strip + first, part.row_range(row, block));
    }
    for (; row < rows.rows; ++row) {
      multiply_block<1>(rows.row_range(row, 1), strip + first, part.row_range(row, 1));
    }
  }
}

}  // namespace
}  // namespace gridwalk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridwalk {

HWY_EXPORT(round_to_shorts);
HWY_EXPORT(multiply_shorts);

Rounding round_difference(std::span<const double> point, std::span<const double> origin,
                          float steps, std::span<float> scratch, std::span<ShortPair> rounded) {
  return HWY_DYNAMIC_DISPATCH(round_to_shorts)(point, origin, steps, scratch, rounded);
}

void multiply_strip(MatrixView<const ShortPair> rows, const ShortPair* strip,
                    MatrixView<float> products) {
  HWY_DYNAMIC_DISPATCH(multiply_shorts)(rows, strip, products);
}

}  // namespace gridwalk
#endif
