#include "kernels/linear/naive_bayes.hpp"

#include "experiments/toolkit/evaluation/models/weights.hpp"

namespace gridwalk {

void serialize(auto& archive, NaiveBayesModel::Gaussians& block) {
  archive(block.means, block.precisions);
}

void serialize(auto& archive, NaiveBayesModel& model) {
  archive(model.log_odds, model.blocks);
}

bool is_sound(const NaiveBayesModel& model, const Features& features) {
  const auto fits = [&](const NaiveBayesModel::Gaussians& own, const FeatureBlock& block) {
    const std::size_t classes = model.log_odds.base.size();
    return has_shape(own.means, classes, block.layout.numbers) &&
           has_shape(own.precisions, classes, block.layout.numbers);
  };
  return is_sound(model.log_odds) && std::ranges::equal(model.blocks, features.blocks, fits);
}

namespace {

Forecast apply_naive_bayes(const NaiveBayesModel& model, const Features& features,
                           const Resources& /*resources*/) {
  return {predict(model, features)};
}

FittedModel train_naive_bayes(const FitRequest& request) {
  NaiveBayesModel model =
      fit_naive_bayes(request.training.features, request.training.targets,
                      {.smoothing = request.setting.real("smoothing")}, request.stop);
  return model_of(std::move(model), apply_naive_bayes, request.resources());
}

FitNeeds naive_bayes_needs(const Setting& /*setting*/, const FitSize& size) {
  return {.cost = 1e-9 * size.cells * size.classes,
          .memory_bytes = 32 * (size.rows + size.columns) * size.classes};
}

}  // namespace

Model naive_bayes_model() {
  return {.schema = {"naive_bayes",
                     {{.name = "smoothing", .kind = Kind::real, .fallback = 1.0, .least = 1e-10}}},
          .fit = train_naive_bayes,
          .load = loader_of(apply_naive_bayes),
          .needs = naive_bayes_needs};
}

}  // namespace gridwalk
