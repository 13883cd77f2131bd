#include "kernels/linear/logistic.hpp"

#include <cmath>
#include <utility>
#include <vector>

#include "kernels/core/probabilities.hpp"
#include "kernels/core/targets.hpp"
#include "kernels/linear/design.hpp"
#include "kernels/linear/log_loss.hpp"
#include "kernels/linear/solver.hpp"

namespace gridwalk {

LogisticModel fit_logistic(const Features& features, const Targets& targets,
                           const LogisticOptions& options, const std::stop_token& stop) {
  const std::vector<double> totals = class_weights(targets, features.rows);
  const linear::Design design(features, targets.classes - 1);

  Matrix<double> counts(targets.classes, linear::Table::padded(design.patterns()));
  for (std::size_t row = 0; row < features.rows; ++row) {
    counts(targets.labels[row], design.pattern_of(row)) += targets.weight(row);
  }
  Matrix<double> basis(design.outputs(), targets.classes);
  std::vector<double> intercepts(design.outputs());
  for (std::size_t output = 0; output < design.outputs(); ++output) {
    for (std::size_t label = 0; label < targets.classes; ++label) {
      basis(output, label) = linear::LogLoss::contrast(output, label);
      intercepts[output] += basis(output, label) * std::log(totals[label]);
    }
  }
  // The one weight vector of two classes is the difference of theirs, √2 times the contrast's.
  const double l2 = targets.classes == 2 ? 2 * options.l2 : options.l2;
  const linear::Solution solution =
      linear::minimise(design, linear::LogLoss(std::move(counts)), intercepts,
                       {l2, options.tolerance, options.most_iterations}, stop);
  return {design.columns().model(features, solution.weights, basis), solution.objective,
          solution.iterations, solution.converged};
}

Matrix<double> predict(const LogisticModel& model, const Features& features) {
  return softmax(additive_scores(model.log_odds, features));
}

}  // namespace gridwalk
