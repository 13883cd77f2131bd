#pragma once

#include <memory>
#include <utility>

#include "experiments/toolkit/evaluation/model.hpp"
#include "experiments/toolkit/model_archive.hpp"
#include "kernels/linear/additive.hpp"
#include "kernels/trees/ensemble.hpp"

/// Joins a kernel's fitted weights to the catalogue. They need a `serialize`, which a model's own
/// file gives, unless models share it.

namespace gridwalk {

template <class Weights>
using Apply = Forecast (*)(const Weights&, const Features&, const Resources&);

template <class Weights>
FittedModel model_of(Weights weights, Apply<Weights> apply, const Resources& resources) {
  // Shared, since a copy of a function would else copy hundreds of megabytes.
  const auto shared = std::make_shared<const Weights>(std::move(weights));
  return {.predict = [=](const Features& features) { return apply(*shared, features, resources); },
          .save = [shared] { return pack_model(*shared); }};
}

/// For `Model::load`. The weights need an `is_sound`, which tells whether `apply` would stay
/// within them on those features.
template <class Weights>
auto loader_of(Apply<Weights> apply) {
  return [apply](std::span<const std::byte> saved, const Resources& resources) -> Predict {
    const auto weights = std::make_shared<const Weights>(unpack_model<Weights>(saved));
    return [=](const Features& features) {
      require_sound_model(is_sound(*weights, features));
      return apply(*weights, features, resources);
    };
  };
}

bool is_sound(const AdditiveModel& model);
bool is_sound(const TreeEnsemble& model, const Features& features);

inline Forecast apply_trees(const TreeEnsemble& model, const Features& features,
                            const Resources& resources) {
  return {predict(model, features, resources.threads)};
}

void serialize(auto& archive, AdditiveModel::Block& block) {
  archive(block.departures, block.numbers);
}

void serialize(auto& archive, AdditiveModel& model) {
  archive(model.base, model.blocks);
}

void serialize(auto& archive, Tree::Node& node) {
  archive(node.input, node.range.low, node.range.span, node.next);
}

void serialize(auto& archive, Tree& tree) {
  archive(tree.nodes, tree.values, tree.first_output, tree.outputs);
}

void serialize(auto& archive, TreeEnsemble& model) {
  archive(model.layouts, model.base, model.trees, model.sums_log_odds);
}

}  // namespace gridwalk
