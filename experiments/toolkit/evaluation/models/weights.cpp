#include "experiments/toolkit/evaluation/models/weights.hpp"

#include <algorithm>
#include <limits>

namespace gridwalk {
namespace {

/// Children come after their parent, so every row reaches a leaf.
bool is_sound_tree(const Tree& tree, std::size_t inputs, std::size_t outputs) {
  if (tree.nodes.empty() || tree.outputs == 0 || tree.outputs > outputs ||
      tree.first_output > outputs - tree.outputs) {
    return false;
  }
  const std::size_t leaves = tree.values.size() / tree.outputs;
  for (std::size_t place = 0; place < tree.nodes.size(); ++place) {
    const Tree::Node& node = tree.nodes[place];
    const bool is_leaf = node.next == place && node.range.low < leaves &&
                         node.range.span == std::numeric_limits<std::uint32_t>::max();
    const bool is_split = node.next > place && node.next < tree.nodes.size() - 1;
    if (node.input >= inputs || !(is_leaf || is_split)) {
      return false;
    }
  }
  return true;
}

}  // namespace

bool is_sound(const AdditiveModel& model) {
  const std::size_t outputs = model.base.size();
  return outputs > 0 && std::ranges::all_of(model.blocks, [&](const AdditiveModel::Block& block) {
           return block.departures.columns() == outputs && block.numbers.columns() == outputs;
         });
}

bool is_sound(const TreeEnsemble& model, const Features& features) {
  std::size_t inputs = 0;
  for (const FeatureBlock& block : features.blocks) {
    inputs += block.layout.variables() + block.layout.numbers;
  }
  return !model.base.empty() && std::ranges::all_of(model.trees, [&](const Tree& tree) {
    return is_sound_tree(tree, std::max<std::size_t>(inputs, 1), model.base.size());
  });
}

}  // namespace gridwalk
