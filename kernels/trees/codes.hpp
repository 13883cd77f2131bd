#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/features.hpp"
#include "kernels/core/levels.hpp"
#include "kernels/core/matrix.hpp"
#include "kernels/trees/ensemble.hpp"

namespace gridwalk::trees {

/// A block of training inputs, turned so that the values of one input lie together.
struct CodedBlock {
  CodedBlock(const FeatureBlock& block, int threads);

  /// The keys up to halfway between two ranks of a number.
  KeyRange keys_between(std::size_t input, std::uint32_t lower, std::uint32_t upper) const;

  const FeatureBlock* source;
  LevelReader reader;
  /// Inputs × entries: a variable's level, or a number's rank among its distinct values.
  Matrix<std::uint32_t> codes;
  /// Those values, for each number.
  std::vector<std::vector<float>> distinct;
};

/// Sorts keys of which no two are equal.
void sort_keys(std::span<std::uint32_t> keys);
void sort_keys(std::span<std::uint64_t> keys);

}  // namespace gridwalk::trees
