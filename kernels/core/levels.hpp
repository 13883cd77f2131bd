#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/features.hpp"

namespace gridwalk {

/// Spells out the entries of a block, for kernels that want the level of every variable.
class LevelReader {
 public:
  explicit LevelReader(const FeatureBlock& block)
      : block_(&block), variable_of_level_(block.layout.variable_of_level()) {}

  std::uint32_t variable_of(std::uint32_t level) const { return variable_of_level_[level]; }

  /// Writes one level for each variable.
  void read(std::size_t entry, std::span<std::uint32_t> levels) const {
    std::ranges::copy(block_->layout.usual_level, levels.begin());
    for (const std::uint32_t level : block_->departures_of(entry)) {
      levels[variable_of_level_[level]] = level;
    }
  }

 private:
  const FeatureBlock* block_;
  std::vector<std::uint32_t> variable_of_level_;
};

std::vector<BlockLayout> layouts_of(const Features& features);

/// Throws std::invalid_argument unless the features have the layouts that a model was fitted on.
void check_layouts(std::span<const BlockLayout> fitted, const Features& features);

}  // namespace gridwalk
