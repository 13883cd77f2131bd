#include "kernels/svm/vectors.hpp"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/svm/vectors.cpp"
#include <hwy/foreach_target.h>
// Highway's other headers must follow foreach_target.h.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gridwalk::svm::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Doubles = hn::ScalableTag<double>;
constexpr std::size_t tile = Points::tile;

/// Adds the distances from `Count` queries to two vectors of entries, from entry `start` on.
template <std::size_t Count>
HWY_INLINE void add_patch(const Points::Block& block, const Query* queries, std::size_t start) {
  const Floats d;
  const hn::RebindToUnsigned<Floats> whole;
  const hn::RebindToSigned<Floats> counter;
  const std::size_t lanes = hn::Lanes(d);
  const auto offset = [&](std::size_t columns) {
    return start / tile * tile * columns + start % tile;
  };
  std::array<hn::Vec<decltype(counter)>, 2 * Count> matches;
  for (auto& count : matches) {
    count = hn::Zero(counter);
  }
  const std::uint32_t* levels = block.levels.data() + offset(block.variables);
  for (std::size_t variable = 0; variable < block.variables; ++variable, levels += tile) {
    for (std::size_t index = 0; index < matches.size(); ++index) {
      const auto same = hn::Eq(hn::LoadU(whole, levels + index % 2 * lanes),
                               hn::Set(whole, queries[index / 2].levels[variable]));
      matches[index] = hn::Sub(matches[index], hn::BitCast(counter, hn::VecFromMask(whole, same)));
    }
  }
  // Between one-hot vectors, the squared distance is the ones of both less twice those they share.
  std::array<hn::Vec<Floats>, 2 * Count> sums;
  for (std::size_t index = 0; index < sums.size(); ++index) {
    const auto ones = hn::Add(hn::LoadU(d, &block.ones[start + index % 2 * lanes]),
                              hn::Set(d, queries[index / 2].ones));
    sums[index] = hn::NegMulAdd(hn::Set(d, 2), hn::ConvertTo(d, matches[index]), ones);
  }
  const float* numbers = block.numbers.data() + offset(block.number_columns);
  for (std::size_t number = 0; number < block.number_columns; ++number, numbers += tile) {
    for (std::size_t index = 0; index < sums.size(); ++index) {
      const auto gap = hn::Sub(hn::LoadU(d, numbers + index % 2 * lanes),
                               hn::Set(d, queries[index / 2].numbers[number]));
      sums[index] = hn::MulAdd(gap, gap, sums[index]);
    }
  }
  for (std::size_t index = 0; index < sums.size(); ++index) {
    float* distances = queries[index / 2].distances + start + index % 2 * lanes;
    hn::StoreU(hn::Add(hn::LoadU(d, distances), sums[index]), d, distances);
  }
}

void distances_of(const Points::Block& block, std::span<const Query> queries) {
  constexpr std::size_t together = 4;
  for (std::size_t start = 0; start < block.ones.size(); start += 2 * hn::Lanes(Floats())) {
    std::size_t query = 0;
    for (; query + together <= queries.size(); query += together) {
      add_patch<together>(block, &queries[query], start);
    }
    for (; query < queries.size(); ++query) {
      add_patch<1>(block, &queries[query], start);
    }
  }
}

void exponentials(float gamma, std::span<float> distances) {
  const Floats d;
  for (std::size_t index = 0; index < distances.size(); index += hn::Lanes(d)) {
    // The bound keeps products with the result clear of denormals.
    const auto power =
        hn::Max(hn::Mul(hn::LoadU(d, &distances[index]), hn::Set(d, -gamma)), hn::Set(d, -50));
    hn::StoreU(hn::Exp(d, power), d, &distances[index]);
  }
}

HWY_INLINE hn::Vec<Doubles> widened(const float* values) {
  return hn::PromoteTo(Doubles(), hn::LoadU(hn::Rebind<float, Doubles>(), values));
}

void scaled_sum(double factor, const float* values, std::span<double> sums) {
  const Doubles d;
  std::size_t index = 0;
  for (; index + hn::Lanes(d) <= sums.size(); index += hn::Lanes(d)) {
    hn::StoreU(hn::MulAdd(hn::Set(d, factor), widened(values + index), hn::LoadU(d, &sums[index])),
               d, &sums[index]);
  }
  for (; index < sums.size(); ++index) {
    sums[index] += factor * values[index];
  }
}

double inner_product(std::span<const double> factors, const float* values) {
  const Doubles d;
  std::array sums{hn::Zero(d), hn::Zero(d)};
  std::size_t index = 0;
  while (index + sums.size() * hn::Lanes(d) <= factors.size()) {
    for (auto& sum : sums) {
      sum = hn::MulAdd(hn::LoadU(d, &factors[index]), widened(values + index), sum);
      index += hn::Lanes(d);
    }
  }
  double total = hn::GetLane(hn::SumOfLanes(d, hn::Add(sums[0], sums[1])));
  for (; index < factors.size(); ++index) {
    total += factors[index] * values[index];
  }
  return total;
}

}  // namespace
}  // namespace gridwalk::svm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridwalk::svm {

HWY_EXPORT(distances_of);
HWY_EXPORT(exponentials);
HWY_EXPORT(scaled_sum);
HWY_EXPORT(inner_product);

void add_distances(const Points::Block& block, std::span<const Query> queries) {
  HWY_DYNAMIC_DISPATCH(distances_of)(block, queries);
}

void exponentiate(float gamma, std::span<float> distances) {
  HWY_DYNAMIC_DISPATCH(exponentials)(gamma, distances);
}

void add_scaled(double factor, const float* values, std::span<double> sums) {
  HWY_DYNAMIC_DISPATCH(scaled_sum)(factor, values, sums);
}

double dot(std::span<const double> factors, const float* values) {
  return HWY_DYNAMIC_DISPATCH(inner_product)(factors, values);
}

}  // namespace gridwalk::svm
#endif
