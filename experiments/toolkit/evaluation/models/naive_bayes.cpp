#include "kernels/linear/naive_bayes.hpp"

#include "experiments/toolkit/evaluation/model.hpp"

namespace gridwalk {
namespace {

FittedModel train_naive_bayes(const FitRequest& request) {
  NaiveBayesModel model =
      fit_naive_bayes(request.training.features, request.training.targets,
                      {.smoothing = request.setting.real("smoothing")}, request.stop);
  return {.predict = [fitted = std::move(model)](const Features& features) {
    return Forecast{predict(fitted, features)};
  }};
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
          .needs = naive_bayes_needs};
}

}  // namespace gridwalk
