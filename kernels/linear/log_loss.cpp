#include "kernels/linear/log_loss.hpp"

#include <cmath>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/linear/log_loss.cpp"
#include <hwy/foreach_target.h>
// Highway's other headers must follow foreach_target.h.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gridwalk::linear::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Wide = hn::ScalableTag<double>;
constexpr std::size_t tile = Table::tile;

/// Works through one tile of patterns in short loops, whose turns the processor can overlap.
class Softmax {
 public:
  explicit Softmax(const Matrix<double>& counts)
      : counts_(counts), classes_(counts.rows()), cells_(classes_, tile) {
    for (std::size_t output = 0; output + 1 < classes_; ++output) {
      norms_.push_back(LogLoss::contrast(output, 0));
    }
  }

  /// Leaves the probabilities in the cells, and gives the loss.
  double predict(const Matrix<double>& scores, std::size_t start) {
    const Wide d;
    auto loss = hn::Zero(d);
    for (std::size_t index = 0; index < tile; index += hn::Lanes(d)) {
      loss = hn::Add(loss, shift_log_odds(scores, start, index));
    }
    double* cells = cells_.values().data();
    for (std::size_t index = 0; index < classes_ * tile; index += hn::Lanes(d)) {
      // The bound keeps products of probabilities clear of denormals.
      const auto log_odds = hn::Max(hn::LoadU(d, cells + index), hn::Set(d, -100));
      hn::StoreU(hn::Exp(d, log_odds), d, cells + index);
    }
    for (std::size_t index = 0; index < tile; index += hn::Lanes(d)) {
      auto total = hn::Zero(d);
      for (std::size_t label = 0; label < classes_; ++label) {
        total = hn::Add(total, cell(label, index));
      }
      const auto inverse = hn::Div(hn::Set(d, 1), total);
      for (std::size_t label = 0; label < classes_; ++label) {
        hn::StoreU(hn::Mul(cell(label, index), inverse), d, &cells_(label, index));
      }
      loss = hn::MulAdd(weight(start + index), hn::Log(d, total), loss);
    }
    return hn::GetLane(hn::SumOfLanes(d, loss));
  }

  /// The contrasts of weight × probability − count.
  void write_slopes(std::size_t start, Matrix<double>& slopes) const {
    const Wide d;
    for (std::size_t index = 0; index < tile; index += hn::Lanes(d)) {
      const auto total = weight(start + index);
      auto earlier = hn::MulSub(total, cell(0, index), count(0, start + index));
      for (std::size_t label = 1; label < classes_; ++label) {
        const auto residual = hn::MulSub(total, cell(label, index), count(label, start + index));
        const auto contrast = hn::NegMulAdd(hn::Set(d, label), residual, earlier);
        hn::StoreU(hn::Mul(contrast, hn::Set(d, norms_[label - 1])), d,
                   &slopes(label - 1, start + index));
        earlier = hn::Add(earlier, residual);
      }
    }
  }

  /// Weight × p(1 − p) for each class, or twice that for the one contrast of two.
  void write_curvatures(std::size_t start, Matrix<double>& curvatures) const {
    const Wide d;
    const bool is_binary = classes_ == 2;
    for (std::size_t index = 0; index < tile; index += hn::Lanes(d)) {
      const auto total = hn::Mul(weight(start + index), hn::Set(d, is_binary ? 2 : 1));
      for (std::size_t label = 0; label < (is_binary ? 1 : classes_); ++label) {
        const auto chance = cell(label, index);
        // Below the bound the difference is only rounding.
        const auto variance = hn::Max(hn::NegMulAdd(chance, chance, chance), hn::Set(d, 1e-15));
        hn::StoreU(hn::Mul(variance, total), d, &curvatures(label, start + index));
      }
    }
  }

 private:
  HWY_INLINE hn::Vec<Wide> cell(std::size_t label, std::size_t index) const {
    return hn::LoadU(Wide(), &cells_(label, index));
  }

  HWY_INLINE hn::Vec<Wide> count(std::size_t label, std::size_t pattern) const {
    return hn::LoadU(Wide(), &counts_(label, pattern));
  }

  HWY_INLINE hn::Vec<Wide> weight(std::size_t pattern) const {
    auto total = count(0, pattern);
    for (std::size_t label = 1; label < classes_; ++label) {
      total = hn::Add(total, count(label, pattern));
    }
    return total;
  }

  /// Writes the log odds less their largest, and gives what they add to the loss.
  HWY_INLINE hn::Vec<Wide> shift_log_odds(const Matrix<double>& scores, std::size_t start,
                                          std::size_t index) {
    const Wide d;
    auto later = hn::Zero(d);
    auto largest = hn::Zero(d);  // Log odds that add up to 0 are not all below it.
    for (std::size_t label = classes_ - 1; label > 0; --label) {
      const auto score =
          hn::Mul(hn::LoadU(d, &scores(label - 1, start + index)), hn::Set(d, norms_[label - 1]));
      const auto log_odds = hn::NegMulAdd(hn::Set(d, label), score, later);
      hn::StoreU(log_odds, d, &cells_(label, index));
      largest = hn::Max(largest, log_odds);
      later = hn::Add(later, score);
    }
    hn::StoreU(later, d, &cells_(0, index));
    largest = hn::Max(largest, later);
    auto loss = hn::Zero(d);
    for (std::size_t label = 0; label < classes_; ++label) {
      const auto shifted = hn::Sub(cell(label, index), largest);
      hn::StoreU(shifted, d, &cells_(label, index));
      loss = hn::NegMulAdd(count(label, start + index), shifted, loss);
    }
    return loss;
  }

  const Matrix<double>& counts_;
  std::size_t classes_;
  std::vector<double> norms_;
  Matrix<double> cells_;
};

double log_loss(const Matrix<double>& counts, const Matrix<double>& scores, Matrix<double>& slopes,
                Matrix<double>* curvatures) {
  Softmax softmax(counts);
  double loss = 0;
  for (std::size_t start = 0; start < counts.columns(); start += tile) {
    loss += softmax.predict(scores, start);
    softmax.write_slopes(start, slopes);
    if (curvatures != nullptr) {
      softmax.write_curvatures(start, *curvatures);
    }
  }
  return loss;
}

}  // namespace
}  // namespace gridwalk::linear::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridwalk::linear {

HWY_EXPORT(log_loss);

double LogLoss::contrast(std::size_t output, std::size_t label) {
  const double earlier = output + 1;
  const double norm = 1 / std::sqrt(earlier * (earlier + 1));
  if (label <= output) {
    return norm;
  }
  return label == output + 1 ? -earlier * norm : 0;
}

Matrix<double> LogLoss::axes() const {
  if (counts_.rows() == 2) {
    return Loss::axes();
  }
  Matrix<double> result(counts_.rows(), counts_.rows() - 1);
  for (std::size_t label = 0; label < result.rows(); ++label) {
    for (std::size_t output = 0; output < result.columns(); ++output) {
      result(label, output) = contrast(output, label);
    }
  }
  return result;
}

double LogLoss::evaluate(const Matrix<double>& scores, Matrix<double>& slopes,
                         Matrix<double>* curvatures) const {
  return HWY_DYNAMIC_DISPATCH(log_loss)(counts_, scores, slopes, curvatures);
}

}  // namespace gridwalk::linear
#endif
