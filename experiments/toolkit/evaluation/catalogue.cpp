#include <algorithm>

#include "experiments/toolkit/evaluation/model.hpp"

namespace gridwalk {

// Each is in the file of its name in models/.
Model logistic_model();
Model naive_bayes_model();

const std::vector<Model>& catalogue() {
  static const std::vector<Model> models{
      logistic_model(),
      naive_bayes_model(),
  };
  return models;
}

const Model* find_model(std::string_view name) {
  const auto has_name = [&](const Model& model) { return model.schema.name == name; };
  const auto found = std::ranges::find_if(catalogue(), has_name);
  return found == catalogue().end() ? nullptr : &*found;
}

}  // namespace gridwalk
