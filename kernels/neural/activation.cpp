#include "kernels/neural/activation.hpp"

#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/neural/activation.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gridwalk::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void rectify_sums(FloatView sums, const float* bias, float* traces) {
  const hn::ScalableTag<float> d;
  for (std::size_t at = 0; at < sums.columns; at += hn::Lanes(d)) {
    hn::Store(hn::Zero(d), d, traces + at);
  }
  for (std::size_t row = 0; row < sums.rows; ++row) {
    float* values = sums.row(row).data();
    for (std::size_t at = 0; at < sums.columns; at += hn::Lanes(d)) {
      const auto sum = hn::Load(d, values + at) + hn::Load(d, bias + at);
      const auto value = hn::IfThenZeroElse(sum <= hn::Zero(d), sum);
      hn::Store(value, d, values + at);
      hn::Store(hn::Or(value, hn::Load(d, traces + at)), d, traces + at);
    }
  }
}

void drop_values(FloatView values, std::size_t first_column, double rate, const Random& random) {
  const hn::ScalableTag<float> d;
  const hn::RebindToUnsigned<decltype(d)> words;
  const hn::RebindToSigned<decltype(d)> integers;
  const auto gain = hn::Set(d, 1 / (1 - rate));
  const auto threshold = hn::Set(integers, static_cast<std::int32_t>(rate * 0x1p31));
  const auto step = hn::Set(words, static_cast<std::uint32_t>(hn::Lanes(d)));
  for (std::size_t row = 0; row < values.rows; ++row) {
    float* cells = values.row(row).data();
    const auto start = static_cast<std::uint32_t>(random.keyed(row).bits() + first_column);
    auto counter = hn::Iota(words, 0) + hn::Set(words, start);
    for (std::size_t at = 0; at < values.columns; at += hn::Lanes(d), counter += step) {
      // MurmurHash3's finaliser, less the last shift, which changes only low bits.
      auto hash = hn::Xor(counter, hn::ShiftRight<16>(counter)) * hn::Set(words, 0x85ebca6b);
      hash = hn::Xor(hash, hn::ShiftRight<13>(hash)) * hn::Set(words, 0xc2b2ae35);
      const auto draw = hn::BitCast(integers, hn::ShiftRight<1>(hash));
      const auto dropped = hn::RebindMask(d, draw < threshold);
      hn::Store(hn::IfThenZeroElse(dropped, gain * hn::Load(d, cells + at)), d, cells + at);
    }
  }
}

void gate_slopes(ConstFloatView slopes, float gain, FloatView values) {
  const hn::ScalableTag<float> d;
  for (std::size_t row = 0; row < values.rows; ++row) {
    const float* source = slopes.row(row).data();
    float* cells = values.row(row).data();
    for (std::size_t at = 0; at < values.columns; at += hn::Lanes(d)) {
      const auto slope = hn::Set(d, gain) * hn::Load(d, source + at);
      hn::Store(hn::IfThenElseZero(hn::Load(d, cells + at) > hn::Zero(d), slope), d, cells + at);
    }
  }
}

}  // namespace
}  // namespace gridwalk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridwalk {
namespace {

HWY_EXPORT(rectify_sums);
HWY_EXPORT(drop_values);
HWY_EXPORT(gate_slopes);

}  // namespace

void rectify(FloatView sums, const float* bias, float* traces) {
  HWY_DYNAMIC_DISPATCH(rectify_sums)(sums, bias, traces);
}

void drop_out(FloatView values, std::size_t first_column, double rate, const Random& random) {
  HWY_DYNAMIC_DISPATCH(drop_values)(values, first_column, rate, random);
}

void pass_slopes_back(ConstFloatView slopes, float gain, FloatView values) {
  HWY_DYNAMIC_DISPATCH(gate_slopes)(slopes, gain, values);
}

}  // namespace gridwalk
#endif
