#include "kernels/linear/products.hpp"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/linear/products.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gridwalk::linear::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Wide = hn::ScalableTag<double>;
constexpr std::size_t tile = Table::tile;

HWY_INLINE hn::Vec<Wide> load_numbers(const float* numbers) {
  return hn::PromoteTo(Wide(), hn::LoadU(hn::Rebind<float, Wide>(), numbers));
}

// The four functions below work on the tile from entry `start`, and on `Count` outputs. Their
// pointers are at the first of those outputs, and rows of weights lie `stride` apart.

template <std::size_t Count>
HWY_INLINE void gather_ones(const Table& table, std::size_t start, const double* weights,
                            std::size_t stride, double* scores, std::size_t score_stride) {
  const hn::CappedTag<double, Count> d;
  const std::size_t entries = std::min(tile, table.entries() - start);
  std::array<double, tile * Count> sums;
  for (std::size_t lane = 0; lane < Count; lane += hn::Lanes(d)) {
    const auto weight = [&](std::size_t column)
                            HWY_ATTR { return hn::LoadU(d, weights + column * stride + lane); };
    const std::uint32_t* one = table.ones.data() + table.first_one[start];
    for (std::size_t entry = 0; entry < entries; ++entry) {
      auto sum = hn::Zero(d);
      for (const auto* end = table.ones.data() + table.first_one[start + entry + 1]; one != end;
           one += Table::filler_columns) {
        sum = hn::Add(sum, hn::Add(hn::Add(weight(one[0]), weight(one[1])),
                                   hn::Add(weight(one[2]), weight(one[3]))));
      }
      hn::StoreU(sum, d, &sums[entry * Count + lane]);
    }
  }
  for (std::size_t output = 0; output < Count; ++output) {
    for (std::size_t entry = 0; entry < entries; ++entry) {
      scores[output * score_stride + entry] += sums[entry * Count + output];
    }
  }
}

template <std::size_t Count>
HWY_INLINE void scatter_ones(const Table& table, std::size_t start, const double* slopes,
                             std::size_t slope_stride, double* sums, std::size_t stride) {
  const hn::CappedTag<double, Count> d;
  const std::size_t entries = std::min(tile, table.entries() - start);
  std::array<double, tile * Count> by_entry;
  for (std::size_t entry = 0; entry < tile; ++entry) {
    for (std::size_t output = 0; output < Count; ++output) {
      by_entry[entry * Count + output] = slopes[output * slope_stride + entry];
    }
  }
  for (std::size_t lane = 0; lane < Count; lane += hn::Lanes(d)) {
    const std::uint32_t* one = table.ones.data() + table.first_one[start];
    for (std::size_t entry = 0; entry < entries; ++entry) {
      const auto slope = hn::LoadU(d, &by_entry[entry * Count + lane]);
      for (const auto* end = table.ones.data() + table.first_one[start + entry + 1]; one != end;
           one += Table::filler_columns) {
        for (std::size_t index = 0; index < Table::filler_columns; ++index) {
          double* sum = sums + one[index] * stride + lane;
          hn::StoreU(hn::Add(hn::LoadU(d, sum), slope), d, sum);
        }
      }
    }
  }
}

template <std::size_t Count>
HWY_INLINE void weigh_numbers(const Table& table, std::size_t start, const double* weights,
                              std::size_t stride, double* scores, std::size_t score_stride) {
  const Wide d;
  constexpr std::size_t vectors = 8 / Count;
  const std::size_t lanes = hn::Lanes(d);
  const float* numbers = table.numbers.data() + table.number_index(start, 0);
  for (std::size_t entry = 0; entry < tile; entry += vectors * lanes) {
    const auto place = [&](std::size_t sum) {
      return scores + sum % Count * score_stride + entry + sum / Count * lanes;
    };
    std::array<hn::Vec<Wide>, vectors * Count> sums;
    for (std::size_t sum = 0; sum < sums.size(); ++sum) {
      sums[sum] = hn::LoadU(d, place(sum));
    }
    for (std::size_t number = 0; number < table.number_columns; ++number) {
      const double* weight = weights + (table.first_number_column + number) * stride;
      for (std::size_t sum = 0; sum < sums.size(); ++sum) {
        const auto values = load_numbers(numbers + number * tile + entry + sum / Count * lanes);
        sums[sum] = hn::MulAdd(values, hn::Set(d, weight[sum % Count]), sums[sum]);
      }
    }
    for (std::size_t sum = 0; sum < sums.size(); ++sum) {
      hn::StoreU(sums[sum], d, place(sum));
    }
  }
}

template <std::size_t Count>
HWY_INLINE void sum_numbers(const Table& table, std::size_t start, const double* slopes,
                            std::size_t slope_stride, double* sums, std::size_t stride) {
  const Wide d;
  for (std::size_t number = 0; number < table.number_columns; ++number) {
    const float* numbers = table.numbers.data() + table.number_index(start, number);
    std::array<hn::Vec<Wide>, Count> partial;
    for (auto& sum : partial) {
      sum = hn::Zero(d);
    }
    for (std::size_t entry = 0; entry < tile; entry += hn::Lanes(d)) {
      const auto values = load_numbers(numbers + entry);
      for (std::size_t output = 0; output < Count; ++output) {
        const auto slope = hn::LoadU(d, slopes + output * slope_stride + entry);
        partial[output] = hn::MulAdd(values, slope, partial[output]);
      }
    }
    for (std::size_t output = 0; output < Count; ++output) {
      sums[(table.first_number_column + number) * stride + output] +=
          hn::GetLane(hn::SumOfLanes(d, partial[output]));
    }
  }
}

template <std::size_t Count>
void multiply(const Table& table, const Matrix<double>& weights, Matrix<double>& scores) {
  const std::size_t outputs = Count < 4 ? Count : weights.columns();
  for (std::size_t start = 0; start < table.entries(); start += tile) {
    for (std::size_t first = 0; first < outputs; first += Count) {
      double* into = &scores(first, start);
      if (!table.ones.empty()) {
        gather_ones<Count>(table, start, &weights(0, first), outputs, into, scores.columns());
      }
      if (table.number_columns > 0) {
        weigh_numbers<Count>(table, start, &weights(0, first), outputs, into, scores.columns());
      }
    }
  }
}

template <std::size_t Count>
void multiply_transposed(const Table& table, const Matrix<double>& slopes, Matrix<double>& sums) {
  const std::size_t outputs = Count < 4 ? Count : sums.columns();
  for (std::size_t start = 0; start < table.entries(); start += tile) {
    for (std::size_t first = 0; first < outputs; first += Count) {
      const double* from = &slopes(first, start);
      if (!table.ones.empty()) {
        scatter_ones<Count>(table, start, from, slopes.columns(), &sums(0, first), outputs);
      }
      sum_numbers<Count>(table, start, from, slopes.columns(), &sums(0, first), outputs);
    }
  }
}

void product(const Table& table, const Matrix<double>& weights, Matrix<double>& scores) {
  if (weights.columns() == 1) {
    multiply<1>(table, weights, scores);
  } else if (weights.columns() == 2) {
    multiply<2>(table, weights, scores);
  } else {
    multiply<4>(table, weights, scores);
  }
}

void transposed_product(const Table& table, const Matrix<double>& slopes, Matrix<double>& sums) {
  if (sums.columns() == 1) {
    multiply_transposed<1>(table, slopes, sums);
  } else if (sums.columns() == 2) {
    multiply_transposed<2>(table, slopes, sums);
  } else {
    multiply_transposed<4>(table, slopes, sums);
  }
}

double inner_product(std::span<const double> left, std::span<const double> right) {
  const Wide d;
  const std::size_t lanes = hn::Lanes(d);
  std::array sums{hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
  std::size_t index = 0;
  while (index + sums.size() * lanes <= left.size()) {
    for (auto& sum : sums) {
      sum = hn::MulAdd(hn::LoadU(d, &left[index]), hn::LoadU(d, &right[index]), sum);
      index += lanes;
    }
  }
  for (; index + lanes <= left.size(); index += lanes) {
    sums[0] = hn::MulAdd(hn::LoadU(d, &left[index]), hn::LoadU(d, &right[index]), sums[0]);
  }
  double total =
      hn::GetLane(hn::SumOfLanes(d, hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3]))));
  for (; index < left.size(); ++index) {
    total += left[index] * right[index];
  }
  return total;
}

void scaled_sum(std::span<const double> start, double factor, std::span<const double> step,
                std::span<double> result) {
  const Wide d;
  std::size_t index = 0;
  for (; index + hn::Lanes(d) <= start.size(); index += hn::Lanes(d)) {
    hn::StoreU(
        hn::MulAdd(hn::Set(d, factor), hn::LoadU(d, &step[index]), hn::LoadU(d, &start[index])), d,
        &result[index]);
  }
  for (; index < start.size(); ++index) {
    result[index] = start[index] + factor * step[index];
  }
}

}  // namespace
}  // namespace gridwalk::linear::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridwalk::linear {

HWY_EXPORT(product);
HWY_EXPORT(transposed_product);
HWY_EXPORT(inner_product);
HWY_EXPORT(scaled_sum);

void add_product(const Table& table, const Matrix<double>& weights, Matrix<double>& scores) {
  HWY_DYNAMIC_DISPATCH(product)(table, weights, scores);
}

void add_transposed_product(const Table& table, const Matrix<double>& slopes,
                            Matrix<double>& sums) {
  HWY_DYNAMIC_DISPATCH(transposed_product)(table, slopes, sums);
}

double dot(std::span<const double> left, std::span<const double> right) {
  return HWY_DYNAMIC_DISPATCH(inner_product)(left, right);
}

void add_scaled(std::span<const double> start, double factor, std::span<const double> step,
                std::span<double> result) {
  HWY_DYNAMIC_DISPATCH(scaled_sum)(start, factor, step, result);
}

}  // namespace gridwalk::linear
#endif
