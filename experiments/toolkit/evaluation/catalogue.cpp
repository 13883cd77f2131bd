#include <algorithm>

#include "experiments/toolkit/evaluation/model.hpp"

namespace gridwalk {

// Each is in the file of its name in models/, but the tree is with the forest.
Model logistic_model();
Model mlp_model();
Model naive_bayes_model();
Model ridge_model();
Model tree_model();
Model forest_model();
Model boosted_trees_model();
Model svm_model();

const std::vector<Model>& catalogue() {
  static const std::vector<Model> models{
      logistic_model(), mlp_model(),    naive_bayes_model(),   ridge_model(),
      tree_model(),     forest_model(), boosted_trees_model(), svm_model(),
  };
  return models;
}

const Model* find_model(std::string_view name) {
  const auto has_name = [&](const Model& model) { return model.schema.name == name; };
  const auto found = std::ranges::find_if(catalogue(), has_name);
  return found == catalogue().end() ? nullptr : &*found;
}

}  // namespace gridwalk
