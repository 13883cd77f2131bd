#include "kernels/trees/boosted_trees.hpp"

#include <algorithm>
#include <cmath>

#include "experiments/toolkit/evaluation/models/weights.hpp"

namespace gridwalk {
namespace {

FittedModel train_boosted_trees(const FitRequest& request) {
  const Setting& setting = request.setting;
  const BoostingOptions options{.trees = static_cast<std::size_t>(setting.integer("trees")),
                                .depth = static_cast<std::size_t>(setting.integer("depth")),
                                .learning_rate = setting.real("learning_rate"),
                                .l2 = setting.real("l2"),
                                .row_share = setting.real("row_share"),
                                .seed = request.seed,
                                .threads = request.threads};
  TreeEnsemble model =
      fit_boosted_trees(request.training.features, request.training.targets, options, request.stop);
  FittedModel fitted = model_of(std::move(model), apply_trees, request.resources());
  fitted.iterations = setting.integer("trees");
  return fitted;
}

/// XGBoost takes every row in full, and keeps a histogram for each node of a tree. A node of a
/// finished tree takes about 400 bytes while it passes through JSON.
FitNeeds boosted_trees_needs(const Setting& setting, const FitSize& size) {
  const double depth = setting.integer("depth");
  const double outputs = size.classes > 2 ? size.classes : 1;
  const double trees = setting.integer("trees") * outputs;
  const double values = size.rows * size.variables;
  const double nodes = std::min(std::exp2(depth + 1), size.rows);
  const double bins =
      size.columns + 256 * size.variables * size.variables / std::max(size.columns, 1.0);
  return {
      .cost = 3e-8 * values + trees * (1e-4 + 4e-10 * values * depth + 2e-9 * nodes * bins),
      .memory_bytes = 32 * values + 48 * size.rows * outputs + nodes * (16 * bins + 400 * trees)};
}

}  // namespace

Model boosted_trees_model() {
  return {
      .schema =
          {"boosted_trees",
           {{.name = "trees", .kind = Kind::integer, .fallback = 100L, .least = 1, .most = 1e6},
            {.name = "depth", .kind = Kind::integer, .fallback = 3L, .least = 1, .most = 30},
            {.name = "learning_rate",
             .kind = Kind::real,
             .fallback = 0.1,
             .least = 1e-6,
             .most = 1},
            {.name = "l2", .kind = Kind::real, .fallback = 1.0, .least = 0, .most = 1e12},
            {.name = "row_share", .kind = Kind::real, .fallback = 1.0, .least = 0.01, .most = 1}}},
      .regresses = true,
      .fit = train_boosted_trees,
      .load = loader_of(apply_trees),
      .needs = boosted_trees_needs};
}

}  // namespace gridwalk
