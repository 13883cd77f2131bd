#include "kernels/stats/parzen.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stats/parzen.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// This needs highway.h before it.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace gridwalk::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Wide = hn::CappedTag<float, Parzen::lanes>;

void add_log_bells(std::span<float> logs, const float* centres, float place, Bell bell) {
  const Wide d;
  for (std::size_t index = 0; index < logs.size(); index += hn::Lanes(d)) {
    const auto centre = hn::LoadU(d, centres + index);
    const auto distance = hn::Mul(hn::Sub(centre, hn::Set(d, place)), hn::Set(d, bell.sharpness));
    const auto fall = hn::Min(hn::Mul(distance, distance), hn::Set(d, bell.depth));
    const auto term = hn::IfThenZeroElse(hn::IsNaN(centre), hn::Sub(hn::Set(d, bell.peak), fall));
    hn::StoreU(hn::Add(hn::LoadU(d, &logs[index]), term), d, &logs[index]);
  }
}

/// log(exp(first) + Σ exp(logs)).
double log_sum_exp(float first, std::span<const float> logs) {
  const Wide d;
  auto largest = hn::Set(d, first);
  for (std::size_t index = 0; index < logs.size(); index += hn::Lanes(d)) {
    largest = hn::Max(largest, hn::LoadU(d, &logs[index]));
  }
  largest = hn::MaxOfLanes(d, largest);
  // Terms below this cannot change the sum, and subnormal ones would be slow.
  const auto negligible = hn::Set(d, -60.0F);
  auto sum = hn::Zero(d);
  for (std::size_t index = 0; index < logs.size(); index += hn::Lanes(d)) {
    const auto relative = hn::Sub(hn::LoadU(d, &logs[index]), largest);
    sum = hn::Add(sum, hn::Exp(d, hn::Max(relative, negligible)));
  }
  const double scale = hn::GetLane(largest);
  return scale + std::log(std::exp(first - scale) + hn::GetLane(hn::SumOfLanes(d, sum)));
}

}  // namespace
}  // namespace gridwalk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridwalk {
namespace {

Bell bell_between(double top, double floor, double sharpness) {
  return {.peak = static_cast<float>(std::log(top)),
          .sharpness = static_cast<float>(sharpness),
          .depth = static_cast<float>(std::log(top / floor))};
}

}  // namespace

HWY_EXPORT(add_log_bells);
HWY_EXPORT(log_sum_exp);

Bell Bell::normal(double deviation, double stray) {
  const double sharpness = 1 / (std::numbers::sqrt2 * deviation);
  return bell_between((1 - stray) * sharpness * std::numbers::inv_sqrtpi + stray, stray, sharpness);
}

Bell Bell::categorical(std::size_t count, double stray) {
  constexpr double sheer = 100;
  return bell_between((1 - stray) * count + stray, stray, sheer);
}

void Parzen::add(std::span<const double> centre, double weight) {
  const std::size_t slot = added_++ % capacity_;
  if (slot == log_weights_.size()) {
    log_weights_.resize(slot + lanes, -HUGE_VALF);
  }
  log_weights_[slot] = static_cast<float>(std::log(weight));
  for (std::size_t axis = 0; axis < columns_.size(); ++axis) {
    columns_[axis].resize(log_weights_.size());
    columns_[axis][slot] = static_cast<float>(centre[axis]);
  }
}

double Parzen::log_sum(std::span<const double> point, std::span<const Bell> bells,
                       double flat) const {
  std::vector<float> logs = log_weights_;
  for (std::size_t axis = 0; axis < columns_.size(); ++axis) {
    if (!std::isnan(point[axis])) {
      const auto place = static_cast<float>(point[axis]);
      HWY_DYNAMIC_DISPATCH(add_log_bells)(logs, columns_[axis].data(), place, bells[axis]);
    }
  }
  return HWY_DYNAMIC_DISPATCH(log_sum_exp)(static_cast<float>(std::log(flat)), logs);
}

}  // namespace gridwalk
#endif
