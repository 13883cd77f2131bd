#include "kernels/linear/logistic.hpp"

#include <algorithm>

#include "experiments/toolkit/evaluation/model.hpp"

namespace gridwalk {
namespace {

FittedModel train_logistic(const FitRequest& request) {
  LogisticModel model = fit_logistic(request.training.features, request.training.targets,
                                     {.l2 = request.setting.real("l2")}, request.stop);
  const int iterations = model.iterations;
  return {.predict = [fitted = std::move(model)](
                         const Features& features) { return Forecast{predict(fitted, features)}; },
          .iterations = iterations};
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
          .needs = logistic_needs};
}

}  // namespace gridwalk
