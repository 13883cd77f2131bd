#include "kernels/linear/ridge.hpp"

#include <algorithm>

#include "experiments/toolkit/evaluation/models/weights.hpp"

namespace gridwalk {

void serialize(auto& archive, RidgeModel& model) {
  archive(model.values);
}

bool is_sound(const RidgeModel& model, const Features& /*features*/) {
  return is_sound(model.values);
}

namespace {

Forecast apply_ridge(const RidgeModel& model, const Features& features,
                     const Resources& /*resources*/) {
  return {predict(model, features)};
}

FittedModel train_ridge(const FitRequest& request) {
  RidgeModel model = fit_ridge(request.training.features, request.training.targets,
                               {.l2 = request.setting.real("l2")}, request.stop);
  const int iterations = model.iterations;
  FittedModel fitted = model_of(std::move(model), apply_ridge, request.resources());
  fitted.iterations = iterations;
  return fitted;
}

FitNeeds ridge_needs(const Setting& /*setting*/, const FitSize& size) {
  const double factor_bytes = std::min(8 * size.columns * size.columns, 0x1p27);
  return {.cost = 1e-8 * size.cells + 1e-7 * size.rows,
          .memory_bytes = 4 * size.cells + 100 * size.rows + 400 * size.columns + factor_bytes};
}

}  // namespace

Model ridge_model() {
  return {.schema = {"ridge", {{.name = "l2", .kind = Kind::real, .fallback = 1.0, .least = 0}}},
          .classifies = false,
          .regresses = true,
          .fit = train_ridge,
          .load = loader_of(apply_ridge),
          .needs = ridge_needs};
}

}  // namespace gridwalk
