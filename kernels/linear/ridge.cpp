#include "kernels/linear/ridge.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <vector>

#include "kernels/core/targets.hpp"
#include "kernels/linear/design.hpp"
#include "kernels/linear/solver.hpp"

namespace gridwalk {
namespace {

/// Half the squared error. The rows of one pattern act as their mean, with their summed weight.
class SquaredLoss final : public linear::Loss {
 public:
  SquaredLoss(const linear::Design& design, const Targets& targets, double centre)
      : weights_(design.patterns()), means_(design.patterns()) {
    for (std::size_t row = 0; row < targets.values.size(); ++row) {
      weights_[design.pattern_of(row)] += targets.weight(row);
      means_[design.pattern_of(row)] += targets.weight(row) * (targets.values[row] - centre);
    }
    for (std::size_t pattern = 0; pattern < means_.size(); ++pattern) {
      means_[pattern] /= weights_[pattern] > 0 ? weights_[pattern] : 1;
    }
  }

  double evaluate(const Matrix<double>& scores, Matrix<double>& slopes,
                  Matrix<double>* curvatures) const override {
    double loss = 0;
    for (std::size_t pattern = 0; pattern < means_.size(); ++pattern) {
      const double error = scores(0, pattern) - means_[pattern];
      slopes(0, pattern) = weights_[pattern] * error;
      loss += weights_[pattern] * error * error;
    }
    if (curvatures != nullptr) {
      std::ranges::copy(weights_, curvatures->values().begin());
    }
    return loss / 2;
  }

 private:
  std::vector<double> weights_;
  std::vector<double> means_;
};

}  // namespace

RidgeModel fit_ridge(const Features& features, const Targets& targets, const RidgeOptions& options,
                     const std::stop_token& stop) {
  check_targets(targets, features.rows);
  if (targets.classes != 0) {
    throw std::invalid_argument("ridge regression needs a target of numbers");
  }
  const double centre = mean_value(targets);
  const linear::Design design(features, 1);
  const linear::Solution solution =
      linear::minimise(design, SquaredLoss(design, targets, centre), std::array{0.0},
                       {options.l2, options.tolerance, options.most_iterations}, stop);
  RidgeModel model{design.columns().model(features, solution.weights, Matrix<double>(1, 1, 1)),
                   solution.iterations, solution.converged};
  model.values.base.front() += centre;
  return model;
}

Matrix<double> predict(const RidgeModel& model, const Features& features) {
  return additive_scores(model.values, features);
}

}  // namespace gridwalk
