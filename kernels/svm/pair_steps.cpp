#include "kernels/svm/pair_steps.hpp"

#include <algorithm>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/svm/pair_steps.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gridwalk::svm::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;

/// Added to the residual of a point that cannot move one way, so that it is never chosen.
constexpr float barred = 1e30F;
/// Stands in for the curvature between equal points.
constexpr float least_curvature = 1e-7F;

/// The largest of a run of vectors, and its first place.
class Largest {
 public:
  HWY_INLINE Largest() : values_(hn::Set(Floats(), -barred)), places_(hn::Zero(Floats())) {}

  HWY_INLINE void offer(hn::Vec<Floats> values, hn::Vec<Floats> places) {
    places_ = hn::IfThenElse(hn::Gt(values, values_), places, places_);
    values_ = hn::Max(values, values_);
  }

  HWY_INLINE float value() const { return hn::GetLane(hn::MaxOfLanes(Floats(), values_)); }

  HWY_INLINE std::size_t place() const {
    const Floats d;
    const auto is_largest = hn::Eq(values_, hn::MaxOfLanes(d, values_));
    return hn::GetLane(hn::MinOfLanes(d, hn::IfThenElse(is_largest, places_, hn::Set(d, barred))));
  }

 private:
  hn::Vec<Floats> values_;
  hn::Vec<Floats> places_;
};

class WorkingSet {
 public:
  WorkingSet(Dual& part, std::span<const std::uint32_t> points, std::span<const float* const> rows)
      : part_(part),
        points_(points),
        rows_(rows),
        length_(Points::padded(points.size())),
        residuals_(length_),
        places_(length_),
        rise_bars_(length_, barred),
        fall_bars_(length_, barred),
        kernel_(points.size()) {
    for (std::size_t place = 0; place < points.size(); ++place) {
      residuals_[place] = part.residuals[place];
      places_[place] = place;
      set_bars(place);
    }
  }

  /// Moves one pair, or gives false if none breaks the rule by the tolerance.
  bool step(float tolerance) {
    const Floats d;
    Largest rising;
    Largest falling;
    for (std::size_t place = 0; place < length_; place += hn::Lanes(d)) {
      const auto residuals = hn::LoadU(d, &residuals_[place]);
      const auto places = hn::LoadU(d, &places_[place]);
      rising.offer(hn::Sub(residuals, hn::LoadU(d, &rise_bars_[place])), places);
      falling.offer(hn::Neg(hn::Add(residuals, hn::LoadU(d, &fall_bars_[place]))), places);
    }
    if (rising.value() + falling.value() < tolerance) {
      return false;
    }
    const std::size_t up = rising.place();
    const float* up_row = row(up);
    const std::size_t down = best_partner(up, up_row);
    const float* down_row = row(down);
    const auto length = hn::Set(d, move(up, down, std::max(2 - 2 * up_row[down], least_curvature)));
    for (std::size_t place = 0; place < length_; place += hn::Lanes(d)) {
      const auto change = hn::Sub(hn::LoadU(d, down_row + place), hn::LoadU(d, up_row + place));
      hn::StoreU(hn::MulAdd(length, change, hn::LoadU(d, &residuals_[place])), d,
                 &residuals_[place]);
    }
    return true;
  }

 private:
  /// The gain of a pair is the square of its residuals' difference over its curvature, 2 − 2K.
  std::size_t best_partner(std::size_t up, const float* up_row) const {
    const Floats d;
    Largest gains;
    for (std::size_t place = 0; place < length_; place += hn::Lanes(d)) {
      const auto falling =
          hn::Add(hn::LoadU(d, &residuals_[place]), hn::LoadU(d, &fall_bars_[place]));
      const auto gap = hn::Max(hn::Sub(hn::Set(d, residuals_[up]), falling), hn::Zero(d));
      const auto curvature = hn::Max(hn::Sub(hn::Set(d, 1), hn::LoadU(d, up_row + place)),
                                     hn::Set(d, least_curvature));
      gains.offer(hn::Div(hn::Mul(gap, gap), curvature), hn::LoadU(d, &places_[place]));
    }
    return gains.place();
  }

  /// Gives the length of the step. A coefficient that reaches its bound lands on it exactly.
  float move(std::size_t up, std::size_t down, double curvature) {
    double& rising = part_.coefficients[up];
    double& falling = part_.coefficients[down];
    const double headroom = part_.upper[up] - rising;
    const double footroom = falling - part_.lower[down];
    const double length =
        std::min({(residuals_[up] - residuals_[down]) / curvature, headroom, footroom});
    rising = length == headroom ? part_.upper[up] : rising + length;
    falling = length == footroom ? part_.lower[down] : falling - length;
    set_bars(up);
    set_bars(down);
    return length;
  }

  void set_bars(std::size_t place) {
    rise_bars_[place] = part_.can_rise(place) ? 0 : barred;
    fall_bars_[place] = part_.can_fall(place) ? 0 : barred;
  }

  /// The kernel within the set, gathered when first needed.
  const float* row(std::size_t place) {
    std::vector<float>& values = kernel_[place];
    if (values.empty()) {
      values.resize(length_);
      for (std::size_t other = 0; other < points_.size(); ++other) {
        values[other] = rows_[place][points_[other]];
      }
    }
    return values.data();
  }

  Dual& part_;
  std::span<const std::uint32_t> points_;
  std::span<const float* const> rows_;
  std::size_t length_;
  std::vector<float> residuals_;
  std::vector<float> places_;
  std::vector<float> rise_bars_;
  std::vector<float> fall_bars_;
  std::vector<std::vector<float>> kernel_;
};

void pair_steps(Dual& part, std::span<const std::uint32_t> points,
                std::span<const float* const> rows, double tolerance) {
  WorkingSet set(part, points, rows);
  while (part.steps < 20 * points.size() && set.step(tolerance)) {
    ++part.steps;
  }
}

}  // namespace
}  // namespace gridwalk::svm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridwalk::svm {

HWY_EXPORT(pair_steps);

void take_pair_steps(Dual& part, std::span<const std::uint32_t> points,
                     std::span<const float* const> rows, double tolerance) {
  HWY_DYNAMIC_DISPATCH(pair_steps)(part, points, rows, tolerance);
}

}  // namespace gridwalk::svm
#endif
