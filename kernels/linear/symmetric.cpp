#include "kernels/linear/symmetric.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/linear/symmetric.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gridwalk::linear::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Wide = hn::CappedTag<double, Symmetric::lanes>;
/// Rows that are factorised together.
constexpr std::size_t band = 4;

/// Where the vector that holds a place begins.
HWY_INLINE std::size_t vector_start(std::size_t place) {
  return place / hn::Lanes(Wide()) * hn::Lanes(Wide());
}

/// sums += factor × values, over the vectors that hold the places from `begin` up to `end`.
HWY_INLINE void add_vectors(double* sums, double factor, const double* values, std::size_t begin,
                            std::size_t end) {
  const Wide d;
  for (std::size_t place = vector_start(begin); place < end; place += hn::Lanes(d)) {
    hn::StoreU(
        hn::MulAdd(hn::Set(d, factor), hn::LoadU(d, values + place), hn::LoadU(d, sums + place)), d,
        sums + place);
  }
}

void outer_product(Symmetric& matrix, double weight, std::span<const std::uint32_t> ones,
                   std::span<const double> numbers) {
  const std::size_t first_number = matrix.size - numbers.size();
  double* const cells = matrix.cells.values().data();
  const std::size_t stride = matrix.cells.columns();
  for (std::size_t index = 0; index < ones.size(); ++index) {
    double* row = cells + ones[index] * stride;
    for (const std::uint32_t other : ones.first(index + 1)) {
      row[other] += weight;
    }
    add_vectors(row + first_number, weight, numbers.data(), 0, numbers.size());
  }
  for (std::size_t number = 0; number < numbers.size(); ++number) {
    add_vectors(cells + (first_number + number) * stride + first_number, weight * numbers[number],
                numbers.data(), number, numbers.size());
  }
}

/// Takes the products of all earlier rows from the band that begins at row `first`.
void update_band(Symmetric& matrix, std::size_t first) {
  const Wide d;
  const std::size_t lanes = hn::Lanes(d);
  for (std::size_t column = vector_start(first); column < matrix.size; column += 2 * lanes) {
    const auto place = [&](std::size_t sum) {
      return &matrix.cells(first + sum / 2, column + sum % 2 * lanes);
    };
    std::array<hn::Vec<Wide>, 2 * band> sums;
    for (std::size_t sum = 0; sum < sums.size(); ++sum) {
      sums[sum] = hn::LoadU(d, place(sum));
    }
    for (std::size_t earlier = 0; earlier < first; ++earlier) {
      const double* row = matrix.cells.row(earlier).data();
      for (std::size_t sum = 0; sum < sums.size(); ++sum) {
        sums[sum] = hn::NegMulAdd(hn::Set(d, row[first + sum / 2]),
                                  hn::LoadU(d, row + column + sum % 2 * lanes), sums[sum]);
      }
    }
    for (std::size_t sum = 0; sum < sums.size(); ++sum) {
      hn::StoreU(sums[sum], d, place(sum));
    }
  }
}

/// Leaves U of UᵀU above the diagonal, and zeros on and just before it.
bool cholesky(Symmetric& matrix) {
  for (std::size_t row = 0; row < matrix.size; ++row) {
    if (row % band == 0) {
      update_band(matrix, row);
    }
    double* cells = matrix.cells.row(row).data();
    for (std::size_t earlier = row - row % band; earlier < row; ++earlier) {
      add_vectors(cells, -matrix.cells(earlier, row), matrix.cells.row(earlier).data(), row,
                  matrix.size);
    }
    if (!(cells[row] > 0)) {
      return false;
    }
    const double inverse = matrix.inverse_pivots[row] = 1 / std::sqrt(cells[row]);
    std::fill(cells + vector_start(row), cells + row + 1, 0.0);
    for (std::size_t column = row + 1; column < matrix.size; ++column) {
      cells[column] *= inverse;
    }
  }
  return true;
}

void substitute(const Symmetric& factor, std::span<double> values) {
  const Wide d;
  for (std::size_t row = 0; row < factor.size; ++row) {
    add_vectors(values.data(), -values[row] * factor.inverse_pivots[row],
                factor.cells.row(row).data(), row, factor.size);
  }
  for (std::size_t row = factor.size; row-- > 0;) {
    // The nearest values come last, since they were only just written.
    auto sum = hn::Zero(d);
    const std::size_t near_end = vector_start(row) + hn::Lanes(d);
    for (std::size_t place = vector_start(factor.size - 1); place >= near_end;
         place -= hn::Lanes(d)) {
      sum = hn::MulAdd(hn::LoadU(d, &factor.cells(row, place)), hn::LoadU(d, &values[place]), sum);
    }
    double rest = values[row] * factor.inverse_pivots[row] - hn::GetLane(hn::SumOfLanes(d, sum));
    for (std::size_t place = near_end - 1; place > row; --place) {
      rest -= factor.cells(row, place) * values[place];
    }
    values[row] = rest * factor.inverse_pivots[row];
  }
}

}  // namespace
}  // namespace gridwalk::linear::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridwalk::linear {

HWY_EXPORT(outer_product);
HWY_EXPORT(cholesky);
HWY_EXPORT(substitute);

void Symmetric::add_outer_product(double weight, std::span<const std::uint32_t> ones,
                                  std::span<const double> numbers) {
  HWY_DYNAMIC_DISPATCH(outer_product)(*this, weight, ones, numbers);
}

bool Symmetric::factorise() {
  return HWY_DYNAMIC_DISPATCH(cholesky)(*this);
}

void Symmetric::solve(std::span<double> values) const {
  HWY_DYNAMIC_DISPATCH(substitute)(*this, values);
}

}  // namespace gridwalk::linear
#endif
