#include "kernels/trees/codes.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <hwy/contrib/sort/vqsort.h>

#include "kernels/core/parallel.hpp"

namespace gridwalk::trees {
namespace {

/// Up to this many distinct keys, counting the smaller ones beats any sort: it has no branches.
constexpr std::size_t few_keys = 24;

template <class Key>
void sort_distinct(std::span<Key> keys) {
  if (keys.size() > few_keys) {
    thread_local const hwy::Sorter sorter;
    sorter(keys.data(), keys.size(), hwy::SortAscending());
    return;
  }
  std::array<Key, few_keys> given;
  given.fill(~Key{0});
  std::ranges::copy(keys, given.begin());
  for (std::size_t index = 0; index < keys.size(); ++index) {
    Key smaller = 0;
    for (const Key other : given) {
      smaller += other < given[index] ? 1 : 0;
    }
    keys[smaller] = given[index];
  }
}

/// Writes each entry's rank, and gives the distinct values.
std::vector<float> rank_number(const Matrix<float>& numbers, std::size_t number,
                               std::span<std::uint32_t> ranks) {
  std::vector<float> values(ranks.size());
  std::vector<std::uint64_t> keys(ranks.size());
  for (std::size_t entry = 0; entry < keys.size(); ++entry) {
    values[entry] = numbers(entry, number);
    keys[entry] = std::uint64_t{order_key(values[entry])} << 32U | entry;
  }
  sort_keys(keys);
  std::vector<float> distinct;
  for (const std::uint64_t key : keys) {
    const auto entry = static_cast<std::uint32_t>(key);
    if (distinct.empty() || values[entry] != distinct.back()) {
      distinct.push_back(values[entry]);
    }
    ranks[entry] = distinct.size() - 1;
  }
  return distinct;
}

}  // namespace

CodedBlock::CodedBlock(const FeatureBlock& block, int threads)
    : source(&block),
      reader(block),
      codes(block.layout.variables() + block.layout.numbers, block.entries()),
      distinct(block.layout.numbers) {
  const std::size_t variables = block.layout.variables();
  for (std::size_t variable = 0; variable < variables; ++variable) {
    std::ranges::fill(codes.row(variable), block.layout.usual_level[variable]);
  }
  for (std::size_t entry = 0; entry < block.entries(); ++entry) {
    for (const std::uint32_t level : block.departures_of(entry)) {
      codes(reader.variable_of(level), entry) = level;
    }
  }
  parallel_for(distinct.size(), threads, [&](std::size_t number) {
    distinct[number] = rank_number(block.numbers, number, codes.row(variables + number));
  });
}

KeyRange CodedBlock::keys_between(std::size_t input, std::uint32_t lower,
                                  std::uint32_t upper) const {
  const std::vector<float>& values = distinct[input - source->layout.variables()];
  const double middle = (static_cast<double>(values[lower]) + values[upper]) / 2;
  const auto rounded = static_cast<float>(middle);
  return {0, order_key(rounded > middle ? std::nextafter(rounded, values[lower]) : rounded)};
}

void sort_keys(std::span<std::uint32_t> keys) {
  sort_distinct(keys);
}

void sort_keys(std::span<std::uint64_t> keys) {
  sort_distinct(keys);
}

}  // namespace gridwalk::trees
