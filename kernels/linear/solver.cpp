#include "kernels/linear/solver.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <ranges>
#include <stdexcept>
#include <utility>
#include <vector>

#include "kernels/core/stop.hpp"
#include "kernels/linear/preconditioner.hpp"

namespace gridwalk::linear {
namespace {

/// A fit of more steps has hardly any penalty, and its curvature keeps changing.
constexpr int long_fit = 100;

double inner(const Matrix<double>& left, const Matrix<double>& right) {
  return dot(left.values(), right.values());
}

void add(Matrix<double>& sum, double factor, const Matrix<double>& step) {
  add_scaled(sum.values(), factor, step.values(), sum.values());
}

/// The latest steps and what they did to the gradient.
class History {
 public:
  void record(const Matrix<double>& step, const Matrix<double>& old_gradient,
              const Matrix<double>& gradient) {
    if (pairs_.size() < length) {
      pairs_.emplace_back();
    } else {
      std::ranges::rotate(pairs_, pairs_.begin() + 1);
    }
    Pair& pair = pairs_.back();
    pair.step = step;
    pair.change = gradient;
    add(pair.change, -1, old_gradient);
    pair.curvature = inner(pair.step, pair.change);
    if (!(pair.curvature > 0)) {
      pairs_.pop_back();
    }
  }

  /// Multiplies by the estimate of the inverse Hessian that starts from scale × preconditioner.
  void apply(Preconditioner& preconditioner, double scale, Matrix<double>& vector) {
    for (Pair& pair : std::views::reverse(pairs_)) {
      pair.share = inner(pair.step, vector) / pair.curvature;
      add(vector, -pair.share, pair.change);
    }
    preconditioner.apply(vector);
    for (double& value : vector.values()) {
      value *= scale;
    }
    for (const Pair& pair : pairs_) {
      add(vector, pair.share - inner(pair.change, vector) / pair.curvature, pair.step);
    }
  }

 private:
  static constexpr std::size_t length = 16;

  struct Pair {
    Matrix<double> step;
    Matrix<double> change;
    double curvature = 0;
    double share = 0;
  };

  std::vector<Pair> pairs_;
};

/// A point on the way down. It keeps its scores, so that a search along a line needs only one
/// product with the design, however many lengths it tries.
class Descent {
 public:
  Descent(const Design& design, const Loss& loss, double l2, std::span<const double> intercepts)
      : design_(design), loss_(loss), l2_(l2) {
    std::ranges::copy(intercepts, weights_.row(Columns::intercept).begin());
    for (std::size_t output = 0; output < intercepts.size(); ++output) {
      std::ranges::fill(scores_.row(output), intercepts[output]);
    }
    objective_ = loss_.evaluate(scores_, slopes_, nullptr);
    design_.multiply_transposed(slopes_, gradient_);
  }

  double objective() const { return objective_; }
  const Matrix<double>& weights() const { return weights_; }

  /// Fits the preconditioner to the present point, and gives what that cost.
  double precondition(double budget, const std::stop_token& stop) {
    const Matrix<double> axes = loss_.axes();
    Matrix<double> curvatures = design_.zero_scores(axes.rows());
    loss_.evaluate(scores_, slopes_, &curvatures);
    preconditioner_.emplace(design_, axes, curvatures, l2_, budget, stop);
    scale_ = 1;
    return preconditioner_->cost();
  }

  void forget() { history_ = {}; }

  /// Stays and gives false if no step can be expected to gain more than `negligible`.
  bool advance(double negligible) {
    std::ranges::transform(gradient_.values(), direction_.values().begin(), std::negate{});
    history_.apply(*preconditioner_, scale_, direction_);
    const double slope = inner(gradient_, direction_);
    if (!(-slope > negligible)) {
      return false;
    }
    const double length = search_line(slope);
    if (length == 0) {
      return false;
    }
    for (double& value : direction_.values()) {
      value *= length;
    }
    add(weights_, 1, direction_);
    add(penalty_, length, penalty_change_);
    std::swap(gradient_, old_gradient_);
    design_.multiply_transposed(slopes_, gradient_);
    add(gradient_, l2_, penalty_);
    history_.record(direction_, old_gradient_, gradient_);
    scale_ *= std::clamp(std::sqrt(length), 0.1, 2.0);
    return true;
  }

 private:
  /// Moves scores, slopes and objective to near the least point along the direction, by safeguarded
  /// secants, and gives the length of the step: 0 if rounding hides every gain.
  double search_line(double first_slope) {
    constexpr int most_tries = 40;
    constexpr int exacting_tries = 6;
    design_.multiply(direction_, score_change_);
    design_.columns().apply_penalty(direction_, penalty_change_);
    const double penalty = l2_ * inner(weights_, penalty_) / 2;
    const double penalty_slope = l2_ * inner(weights_, penalty_change_);
    const double penalty_curvature = l2_ * inner(direction_, penalty_change_);
    struct Point {
      double length;
      double slope;
    };
    Point low{0, first_slope};
    std::optional<Point> high;
    double length = 1;
    for (int tries = 1; tries <= most_tries; ++tries) {
      add_scaled(scores_.values(), length, score_change_.values(), tried_scores_.values());
      const double objective = loss_.evaluate(tried_scores_, slopes_, nullptr) + penalty +
                               length * (penalty_slope + length * penalty_curvature / 2);
      const double slope =
          inner(slopes_, score_change_) + penalty_slope + length * penalty_curvature;
      const bool flat = std::abs(slope) <= -0.2 * first_slope;
      if (objective < objective_ && (flat || tries >= exacting_tries)) {
        objective_ = objective;
        std::swap(scores_, tried_scores_);
        return length;
      }
      if (slope < 0 && objective < objective_) {
        low = {length, slope};
      } else {
        high = {length, std::max(0.0, slope)};
      }
      if (high) {
        const double share = std::clamp(low.slope / (low.slope - high->slope), 0.02, 0.9);
        // Far beyond the least point the loss is straight, and secants would only halve the length.
        const bool far = low.length == 0 && tries > 1;
        length = low.length + (far ? std::min(share, 0.1) : share) * (high->length - low.length);
      } else {
        length /= std::max(0.2, 1 - slope / first_slope);
      }
    }
    return 0;
  }

  const Design& design_;
  const Loss& loss_;
  double l2_;
  double objective_ = 0;
  double scale_ = 1;
  std::optional<Preconditioner> preconditioner_;
  History history_;
  Matrix<double> weights_ = design_.zero_weights(design_.outputs());
  Matrix<double> gradient_ = weights_;
  Matrix<double> old_gradient_ = weights_;
  Matrix<double> direction_ = weights_;
  /// The penalty's matrix times the weights, and times the direction.
  Matrix<double> penalty_ = weights_;
  Matrix<double> penalty_change_ = weights_;
  Matrix<double> scores_ = design_.zero_scores(design_.outputs());
  Matrix<double> score_change_ = scores_;
  Matrix<double> tried_scores_ = scores_;
  Matrix<double> slopes_ = scores_;
};

}  // namespace

Solution minimise(const Design& design, const Loss& loss, std::span<const double> intercepts,
                  const SolverOptions& options, const std::stop_token& stop) {
  if (!std::isfinite(options.l2) || options.l2 < 0) {
    throw std::invalid_argument("l2 must be finite and not negative");
  }
  Descent descent(design, loss, options.l2, intercepts);
  std::vector<double> objectives{descent.objective()};
  // With no penalty the least objective can be 0, and no share of that is ever reached.
  const double least_objective = 1e-8 * descent.objective();
  Solution solution;
  int last_refit = 0;
  int next_refit = 0;
  bool stalled = false;
  while (!solution.converged && solution.iterations < options.most_iterations) {
    throw_if_stopped(stop);
    // The curvature settles in the first few steps. From then on, the longer a fit has run, the
    // more is spent on its preconditioner.
    if (solution.iterations == next_refit) {
      const double steps = solution.iterations == 0 ? 0 : 4 + 0.75 * solution.iterations;
      const int spent = descent.precondition(steps * design.step_cost(), stop) / design.step_cost();
      next_refit = solution.iterations +
                   (solution.iterations > long_fit ? 15 + spent / 2 : 2 * solution.iterations + 4);
      last_refit = solution.iterations;
    }
    const double enough = options.tolerance * std::max(descent.objective(), least_objective);
    if (!descent.advance(1e-5 * enough)) {
      // Only a fresh start may declare that nothing is left to gain.
      descent.forget();
      solution.converged = std::exchange(stalled, true);
      next_refit = solution.iterations;
      continue;
    }
    stalled = false;
    objectives.push_back(descent.objective());
    const int window = std::max(3, ++solution.iterations / 5);
    const bool is_flat = solution.iterations >= 2 * window &&
                         objectives[solution.iterations - window] - objectives.back() <= enough;
    // In a long fit an old preconditioner can make a slope look flat, so the steps that are judged
    // must include a new one's.
    const bool is_long = solution.iterations > long_fit;
    const int age = solution.iterations - last_refit;
    solution.converged = is_flat && (!is_long || (age >= 10 && age <= window));
    if (is_flat && is_long && age > window) {
      next_refit = solution.iterations;
    }
  }
  solution.weights = descent.weights();
  solution.objective = descent.objective();
  return solution;
}

}  // namespace gridwalk::linear
