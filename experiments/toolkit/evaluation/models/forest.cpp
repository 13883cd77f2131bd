#include "kernels/trees/forest.hpp"

#include <algorithm>
#include <cmath>

#include "experiments/toolkit/evaluation/models/weights.hpp"

namespace gridwalk {
namespace {

Parameters tree_parameters() {
  return {{.name = "depth", .kind = Kind::integer, .fallback = 0L, .least = 0},
          {.name = "leaf_rows", .kind = Kind::integer, .fallback = 1L, .least = 1, .most = 1e9}};
}

TreeOptions tree_options(const FitRequest& request) {
  return {.depth = static_cast<std::size_t>(request.setting.integer("depth")),
          .least_leaf_rows = static_cast<std::size_t>(request.setting.integer("leaf_rows")),
          .seed = request.seed,
          .threads = request.threads};
}

/// For trees whose splits each try `tried` columns.
FitNeeds tree_needs(const Setting& setting, const FitSize& size, double trees, double tried) {
  const double depth = setting.integer("depth") == 0 ? size.rows : setting.integer("depth");
  const double leaves = std::min(size.rows / setting.integer("leaf_rows") + 1, std::exp2(depth));
  const double levels = std::min(depth, 1.4 * std::log2(leaves));
  const double cells = size.cells * std::min(1.0, tried / std::max(size.variables, 1.0));
  const double growing = std::min<double>(trees, setting.integer("threads"));
  const double tally_bytes = 8 * (size.classes + 3);
  return {.cost = 5e-9 * size.cells + trees * levels * (5e-9 * size.rows + 2e-9 * cells) / growing,
          .memory_bytes = 8 * size.cells + trees * leaves * (32 + 8 * std::max(size.classes, 1.0)) +
                          growing * (size.rows + size.columns) * (40 + 3 * tally_bytes)};
}

FittedModel fit_one(const FitRequest& request) {
  const auto& [features, targets] = request.training;
  return model_of(fit_tree(features, targets, tree_options(request), request.stop), apply_trees,
                  request.resources());
}

FittedModel fit_many(const FitRequest& request) {
  const auto& [features, targets] = request.training;
  const ForestOptions options{.tree = tree_options(request),
                              .trees = static_cast<std::size_t>(request.setting.integer("trees")),
                              .column_share = request.setting.real("column_share")};
  return model_of(fit_forest(features, targets, options, request.stop), apply_trees,
                  request.resources());
}

}  // namespace

Model tree_model() {
  return {.schema = {"tree", tree_parameters()},
          .regresses = true,
          .fit = fit_one,
          .load = loader_of(apply_trees),
          .needs = [](const Setting& setting, const FitSize& size) {
            return tree_needs(setting, size, 1, size.columns);
          }};
}

Model forest_model() {
  Parameters parameters = tree_parameters();
  parameters.push_back(
      {.name = "trees", .kind = Kind::integer, .fallback = 100L, .least = 1, .most = 1e6});
  parameters.push_back(
      {.name = "column_share", .kind = Kind::real, .fallback = 0.0, .least = 0, .most = 1});
  return {.schema = {"forest", parameters},
          .regresses = true,
          .fit = fit_many,
          .load = loader_of(apply_trees),
          .needs = [](const Setting& setting, const FitSize& size) {
            return tree_needs(
                setting, size, setting.integer("trees"),
                tried_columns(size.columns, size.classes, setting.real("column_share")));
          }};
}

}  // namespace gridwalk
