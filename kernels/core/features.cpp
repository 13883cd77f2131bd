#include "kernels/core/features.hpp"

#include <algorithm>

namespace gridwalk {

std::vector<std::uint32_t> BlockLayout::variable_of_level() const {
  std::vector<std::uint32_t> owners(levels() + variables());
  for (std::uint32_t variable = 0; variable < variables(); ++variable) {
    std::fill(owners.begin() + first_level[variable], owners.begin() + first_level[variable + 1],
              variable);
    owners[unseen_level(variable)] = variable;
  }
  return owners;
}

std::size_t Features::width() const {
  std::size_t total = 0;
  for (const FeatureBlock& block : blocks) {
    total += block.layout.width();
  }
  return total;
}

}  // namespace gridwalk
