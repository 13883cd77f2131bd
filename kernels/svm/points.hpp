#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/features.hpp"

namespace gridwalk::svm {

/// Some rows, laid out so that their distances to another row are vectorised.
struct Points {
  static constexpr std::size_t tile = 32;

  struct Block {
    /// Empty where each point is the entry of the same number.
    std::vector<std::uint32_t> entry_of_point;
    std::size_t variables = 0;
    std::size_t number_columns = 0;
    /// Tile by tile, and within a tile variable by variable, or number by number.
    std::vector<std::uint32_t> levels;
    std::vector<float> numbers;
    /// For each entry, padded to whole tiles: the count of its one-hot columns that are set.
    std::vector<float> ones;

    bool operator==(const Block&) const = default;
  };

  Points() = default;
  Points(const Features& features, std::span<const std::uint32_t> rows);

  static std::size_t padded(std::size_t size) { return (size + tile - 1) / tile * tile; }

  std::size_t count = 0;
  std::vector<Block> blocks;

  bool operator==(const Points&) const = default;
};

}  // namespace gridwalk::svm
