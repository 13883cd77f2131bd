#include "kernels/core/levels.hpp"

#include <stdexcept>

namespace gridwalk {

std::vector<BlockLayout> layouts_of(const Features& features) {
  std::vector<BlockLayout> layouts(features.blocks.size());
  std::ranges::transform(features.blocks, layouts.begin(), &FeatureBlock::layout);
  return layouts;
}

void check_layouts(std::span<const BlockLayout> fitted, const Features& features) {
  if (!std::ranges::equal(fitted, features.blocks, {}, {}, &FeatureBlock::layout)) {
    throw std::invalid_argument("the inputs have other columns than the model was fitted on");
  }
}

}  // namespace gridwalk
