#include "kernels/linear/logistic.hpp"

#include <algorithm>

#include "experiments/toolkit/evaluation/models/weights.hpp"

namespace gridwalk {

void serialize(auto& archive, LogisticModel& model) {
  archive(model.log_odds);
}

bool is_sound(const LogisticModel& model, const Features& /*features*/) {
  return is_sound(model.log_odds);
}

namespace {

Forecast apply_logistic(const LogisticModel& model, const Features& features,
                        const Resources& /*resources*/) {
  return {predict(model, features)};
}

FittedModel train_logistic(const FitRequest& request) {
  LogisticModel model = fit_logistic(request.training.features, request.training.targets,
                                     {.l2 = request.setting.real("l2")}, request.stop);
  const int iterations = model.iterations;
  FittedModel fitted = model_of(std::move(model), apply_logistic, request.resources());
  fitted.iterations = iterations;
  return fitted;
}

FitNeeds logistic_needs(const Setting& /*setting*/, const FitSize& size) {
  const double preconditioner = std::min(8 * size.classes * size.columns * size.columns, 0x1p27);
  return {.cost = 1e-8 * size.cells * size.classes,
          .memory_bytes =
              8 * size.cells + 200 * (size.rows + size.columns) * size.classes + preconditioner};
}

}  // namespace

Model logistic_model() {
  return {.schema = {"logistic", {{.name = "l2", .kind = Kind::real, .fallback = 1.0, .least = 0}}},
          .fit = train_logistic,
          .load = loader_of(apply_logistic),
          .needs = logistic_needs};
}

}  // namespace gridwalk
