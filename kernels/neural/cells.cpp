#include "kernels/neural/cells.hpp"

#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/neural/cells.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gridwalk::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> d;
constexpr std::size_t lanes = hn::MaxLanes(d);
using Vector = hn::Vec<decltype(d)>;

/// exp(x) = scale × above / below. Left as a fraction, it costs σ and tanh no division of its own.
struct Exponential {
  Vector scale;
  Vector above;
  Vector below;
};

/// Splits x into n ln 2 + r, and takes exp(r) by its (3, 3) Padé approximant, good to 1e-8.
HWY_INLINE Exponential exponential(Vector x) {
  const hn::RebindToUnsigned<decltype(d)> words;
  x = hn::Min(hn::Set(d, 40), hn::Max(hn::Set(d, -40), x));
  // Adding this rounds to a whole number, and leaves n + 127 in the lowest bits.
  const Vector shift = hn::Set(d, 0x1.8p23F + 127);
  const Vector shifted = hn::MulAdd(x, hn::Set(d, std::numbers::log2e_v<float>), shift);
  const Vector r = hn::NegMulAdd(shifted - shift, hn::Set(d, std::numbers::ln2_v<float>), x);
  const Vector square = r * r;
  const Vector even = hn::MulAdd(square, hn::Set(d, 12), hn::Set(d, 120));
  const Vector odd = square + hn::Set(d, 60);
  return {hn::BitCast(d, hn::ShiftLeft<23>(hn::BitCast(words, shifted))), hn::MulAdd(r, odd, even),
          hn::NegMulAdd(r, odd, even)};
}

HWY_INLINE Vector sigmoid(Vector x) {
  const auto [scale, above, below] = exponential(x);
  const Vector top = scale * above;
  return top / (top + below);
}

HWY_INLINE Vector hyperbolic_tangent(Vector x) {
  const auto [scale, above, below] = exponential(x + x);
  const Vector top = scale * above;
  return (top - below) / (top + below);
}

/// The derivatives, from the functions' values.
HWY_INLINE Vector sigmoid_slope(Vector value) {
  return hn::NegMulAdd(value, value, value);
}

HWY_INLINE Vector tangent_slope(Vector value) {
  return hn::NegMulAdd(value, value, hn::Set(d, 1));
}

/// One vector of units in each block of a row.
template <class Float>
struct Blocks {
  Float* first;
  std::size_t length;

  HWY_INLINE Vector operator[](std::size_t block) const {
    return hn::LoadU(d, first + block * length);
  }
  HWY_INLINE void set(std::size_t block, Vector value) const {
    hn::StoreU(value, d, first + block * length);
  }
};

using In = Blocks<const float>;
using Out = Blocks<float>;

// A step forward is two passes, the gates and then the state: one long chain of dependent
// instructions would leave most of the processor idle.

struct Gru {
  static HWY_INLINE void open_gates(In x, In s, Out memo) {
    memo.set(0, sigmoid(x[0] + s[0]));
    memo.set(1, sigmoid(x[1] + s[1]));
  }

  static HWY_INLINE void advance(In x, In s, In before, Out after, Out memo) {
    const Vector sn = s[2];
    const Vector n = hyperbolic_tangent(hn::MulAdd(memo[0], sn, x[2]));
    after.set(0, hn::MulAdd(memo[1], before[0] - n, n));
    memo.set(2, n);
    memo.set(3, sn);
  }

  static HWY_INLINE void go_back(In before, In memo, Out state_slopes, Out slopes) {
    const Vector r = memo[0];
    const Vector z = memo[1];
    const Vector n = memo[2];
    const Vector h_slope = state_slopes[0];
    const Vector xn_slope = hn::NegMulAdd(h_slope, z, h_slope) * tangent_slope(n);
    slopes.set(0, xn_slope * memo[3] * sigmoid_slope(r));
    slopes.set(1, h_slope * (before[0] - n) * sigmoid_slope(z));
    slopes.set(2, xn_slope * r);
    slopes.set(3, xn_slope);
    state_slopes.set(0, h_slope * z);
  }
};

struct Lstm {
  static HWY_INLINE void open_gates(In x, In s, Out memo) {
    memo.set(0, sigmoid(x[0] + s[0]));
    memo.set(1, sigmoid(x[1] + s[1]));
    memo.set(2, hyperbolic_tangent(x[2] + s[2]));
    memo.set(3, sigmoid(x[3] + s[3]));
  }

  static HWY_INLINE void advance(In /*x*/, In /*s*/, In before, Out after, Out memo) {
    const Vector c = hn::MulAdd(memo[1], before[1], memo[0] * memo[2]);
    const Vector squashed = hyperbolic_tangent(c);
    after.set(0, memo[3] * squashed);
    after.set(1, c);
    memo.set(4, squashed);
  }

  static HWY_INLINE void go_back(In before, In memo, Out state_slopes, Out slopes) {
    const Vector i = memo[0];
    const Vector f = memo[1];
    const Vector g = memo[2];
    const Vector o = memo[3];
    const Vector squashed = memo[4];
    const Vector h_slope = state_slopes[0];
    const Vector c_slope = hn::MulAdd(h_slope * o, tangent_slope(squashed), state_slopes[1]);
    slopes.set(0, c_slope * g * sigmoid_slope(i));
    slopes.set(1, c_slope * before[1] * sigmoid_slope(f));
    slopes.set(2, c_slope * i * tangent_slope(g));
    slopes.set(3, h_slope * squashed * sigmoid_slope(o));
    state_slopes.set(0, hn::Zero(d));
    state_slopes.set(1, c_slope * f);
  }
};

template <class Float>
HWY_INLINE Blocks<Float> blocks(MatrixView<Float> matrix, std::size_t row, std::size_t unit,
                                std::size_t length) {
  return {matrix.row(row).data() + unit, length};
}

template <class Equations>
void advance_rows(CellShape shape, const CellStep step) {
  const std::size_t units = shape.units;
  const std::size_t block = shape.block();
  for (std::size_t row = 0; row < step.after.rows; ++row) {
    for (std::size_t at = 0; at < units; at += lanes) {
      Equations::open_gates(blocks(step.input_sums, row, at, units),
                            blocks(step.state_sums, row, at, units),
                            blocks(step.memo, row, at, block));
    }
  }
  for (std::size_t row = 0; row < step.after.rows; ++row) {
    for (std::size_t at = 0; at < units; at += lanes) {
      Equations::advance(blocks(step.input_sums, row, at, units),
                         blocks(step.state_sums, row, at, units),
                         blocks(step.before, row, at, block), blocks(step.after, row, at, block),
                         blocks(step.memo, row, at, block));
    }
  }
}

template <class Equations>
void take_rows_back(CellShape shape, const CellStepBack step) {
  const std::size_t block = shape.block();
  for (std::size_t row = 0; row < step.slopes.rows; ++row) {
    // The last vector of a gate's slopes spills into the next gate's, so it is written first.
    for (std::size_t vector = (shape.units + lanes - 1) / lanes; vector-- > 0;) {
      const std::size_t at = vector * lanes;
      Equations::go_back(blocks(step.before, row, at, block), blocks(step.memo, row, at, block),
                         blocks(step.state_slopes, row, at, block),
                         blocks(step.slopes, row, at, shape.units));
    }
  }
}

void advance_cell(CellShape shape, const CellStep& step) {
  (shape.cell == Cell::gru ? advance_rows<Gru> : advance_rows<Lstm>)(shape, step);
}

void take_cell_back(CellShape shape, const CellStepBack& step) {
  (shape.cell == Cell::gru ? take_rows_back<Gru> : take_rows_back<Lstm>)(shape, step);
}

}  // namespace
}  // namespace gridwalk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridwalk {
namespace {

HWY_EXPORT(advance_cell);
HWY_EXPORT(take_cell_back);

}  // namespace

void step_forward(CellShape shape, const CellStep& step) {
  HWY_DYNAMIC_DISPATCH(advance_cell)(shape, step);
}

void step_back(CellShape shape, const CellStepBack& step) {
  HWY_DYNAMIC_DISPATCH(take_cell_back)(shape, step);
}

}  // namespace gridwalk
#endif
