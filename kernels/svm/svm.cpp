#include "kernels/svm/svm.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "kernels/core/levels.hpp"
#include "kernels/core/random.hpp"
#include "kernels/core/stop.hpp"
#include "kernels/core/targets.hpp"
#include "kernels/svm/dual.hpp"
#include "kernels/svm/kernel.hpp"
#include "kernels/svm/vectors.hpp"

namespace gridwalk {
namespace {

using Rows = std::vector<std::uint32_t>;

constexpr std::size_t folds = 3;
/// The folds only feed a sigmoid and a starting point, so they are solved roughly.
constexpr double fold_tolerance = 0.05;

/// The points of two classes.
struct Pair {
  Rows rows;
  std::vector<double> labels;
  std::vector<double> weights;
  std::vector<std::size_t> fold;

  void add_class(const Rows& members, double label, const Targets& targets, Random& random) {
    for (const std::uint32_t row : members) {
      fold.push_back(rows.size() % folds);
      rows.push_back(row);
      labels.push_back(label);
      weights.push_back(targets.weight(row));
    }
    random.shuffle(std::span(fold).last(members.size()));
  }

  /// The dual at 0. A held-out point has no cost, so it shares the kernel's rows with the others,
  /// and its residual gives its decision value.
  svm::Dual start(double c, std::size_t held_out) const {
    svm::Dual dual{.coefficients = std::vector<double>(rows.size()), .residuals = labels};
    for (std::size_t point = 0; point < rows.size(); ++point) {
      const double bound = fold[point] == held_out ? 0 : labels[point] * weights[point] * c;
      dual.lower.push_back(std::min(bound, 0.0));
      dual.upper.push_back(std::max(bound, 0.0));
    }
    return dual;
  }
};

/// Gives the held-out decision values, and moves `whole` to the mean of the folds' solutions. A
/// fold's rows bear the cost of all, which keeps its decisions to scale and makes that mean
/// feasible.
std::vector<double> cross_validate(const Pair& pair, const SvmOptions& options,
                                   svm::KernelCache& cache, svm::Dual& whole,
                                   const std::stop_token& stop) {
  std::vector<double> decisions(pair.rows.size());
  for (std::size_t fold = 0; fold < folds; ++fold) {
    svm::Dual dual = pair.start(options.c * folds / (folds - 1), fold);
    solve(dual, cache, std::max(options.tolerance, fold_tolerance), stop);
    const double bias = dual.bias();
    whole.steps += dual.steps;
    for (std::size_t point = 0; point < decisions.size(); ++point) {
      const double sum = pair.labels[point] - dual.residuals[point];
      whole.coefficients[point] += dual.coefficients[point] / folds;
      whole.residuals[point] -= sum / folds;
      if (pair.fold[point] == fold) {
        decisions[point] = sum + bias;
      }
    }
  }
  for (std::size_t point = 0; point < decisions.size(); ++point) {
    // Rounding must not leave a coefficient just beside its bound.
    const double bound = whole.lower[point] + whole.upper[point];
    if (whole.coefficients[point] / bound > 1 - 1e-12) {
      whole.coefficients[point] = bound;
    }
  }
  return decisions;
}

/// Fills in the machine, and gives the coefficients of the pair's points.
std::vector<double> fit_machine(const Features& features, const Pair& pair,
                                const SvmOptions& options, SvmModel& model,
                                const std::stop_token& stop) {
  const svm::Points points(features, pair.rows);
  svm::Kernel kernel(features, points, model.gamma, options.threads);
  svm::KernelCache cache(
      kernel, pair.rows,
      std::max<std::size_t>(16, options.cache_bytes / sizeof(float) / kernel.length()));
  svm::Dual dual = pair.start(options.c, folds);
  SvmModel::Machine& machine = model.machines.back();
  machine.sigmoid =
      svm::fit_sigmoid(cross_validate(pair, options, cache, dual, stop), pair.labels, pair.weights);
  model.converged = solve(dual, cache, options.tolerance, stop) && model.converged;
  model.iterations += dual.steps;
  machine.bias = dual.bias();
  for (std::size_t point = 0; point < pair.rows.size(); ++point) {
    machine.dual_objective -=
        dual.coefficients[point] * (pair.labels[point] + dual.residuals[point]) / 2;
  }
  return std::move(dual.coefficients);
}

/// `coefficients` is rows × classes.
void keep_support(const Features& features, std::span<const Rows> members,
                  const Matrix<double>& coefficients, SvmModel& model) {
  Rows support;
  model.first_support = {0};
  for (const Rows& rows : members) {
    std::ranges::copy_if(rows, std::back_inserter(support), [&](std::uint32_t row) {
      return std::ranges::any_of(coefficients.row(row), [](double value) { return value != 0; });
    });
    model.first_support.push_back(support.size());
  }
  model.support = svm::Points(features, support);
  model.coefficients = Matrix<double>(members.size(), support.size());
  for (std::size_t point = 0; point < support.size(); ++point) {
    for (std::size_t other = 0; other < members.size(); ++other) {
      model.coefficients(other, point) = coefficients(support[point], other);
    }
  }
}

void forecast_row(const SvmModel& model, const float* kernel, std::size_t row,
                  SvmForecast& forecast) {
  const std::size_t classes = model.coefficients.rows();
  const auto sum_over = [&](std::size_t own, std::size_t other) {
    const std::size_t first = model.first_support[own];
    const std::size_t count = model.first_support[own + 1] - first;
    return svm::dot(model.coefficients.row(other).subspan(first, count), kernel + first);
  };
  constexpr double least_chance = 1e-7;
  Matrix<double> wins(classes, classes);
  std::vector<int> votes(classes);
  for (std::size_t index = 0; index < model.machines.size(); ++index) {
    const auto& [first, second, bias, sigmoid, objective] = model.machines[index];
    const double decision = sum_over(first, second) + sum_over(second, first) + bias;
    forecast.decisions(row, index) = decision;
    ++votes[decision > 0 ? first : second];
    wins(first, second) = std::clamp(sigmoid(decision), least_chance, 1 - least_chance);
    wins(second, first) = 1 - wins(first, second);
  }
  forecast.labels[row] = std::ranges::max_element(votes) - votes.begin();
  svm::couple(wins, forecast.probabilities.row(row));
}

}  // namespace

SvmModel fit_svm(const Features& features, const Targets& targets, const SvmOptions& options,
                 const std::stop_token& stop) {
  if (options.c <= 0 || options.gamma < 0 || options.tolerance <= 0 ||
      !std::isfinite(options.c + static_cast<float>(options.gamma) + options.tolerance)) {
    throw std::invalid_argument("an SVM needs a finite c above 0, and a finite gamma of 0 or more");
  }
  std::vector<Rows> members(class_weights(targets, features.rows).size());
  for (std::uint32_t row = 0; row < features.rows; ++row) {
    if (targets.weight(row) > 0) {
      members[targets.labels[row]].push_back(row);
    }
  }
  SvmModel model{
      .layouts = layouts_of(features),
      .gamma = options.gamma > 0 ? options.gamma : 1 / std::max<double>(features.width(), 1)};
  Matrix<double> coefficients(features.rows, targets.classes);
  Random random(options.seed);
  for (std::size_t first = 0; first < targets.classes; ++first) {
    for (std::size_t second = first + 1; second < targets.classes; ++second) {
      Pair pair;
      pair.add_class(members[first], 1, targets, random);
      pair.add_class(members[second], -1, targets, random);
      model.machines.push_back({first, second});
      const std::vector<double> fitted = fit_machine(features, pair, options, model, stop);
      for (std::size_t point = 0; point < fitted.size(); ++point) {
        coefficients(pair.rows[point], pair.labels[point] > 0 ? second : first) = fitted[point];
      }
    }
  }
  keep_support(features, members, coefficients, model);
  return model;
}

SvmForecast predict(const SvmModel& model, const Features& features, int threads,
                    const std::stop_token& stop) {
  check_layouts(model.layouts, features);
  SvmForecast forecast{.decisions = {features.rows, model.machines.size()},
                       .labels = std::vector<std::int32_t>(features.rows),
                       .probabilities = {features.rows, model.coefficients.rows()}};
  svm::Kernel kernel(features, model.support, model.gamma, threads);
  Matrix<float> values(std::min<std::size_t>(features.rows, 96 * std::max<std::size_t>(threads, 1)),
                       kernel.length());
  for (std::size_t start = 0; start < features.rows; start += values.rows()) {
    throw_if_stopped(stop);
    Rows rows(std::min(values.rows(), features.rows - start));
    std::iota(rows.begin(), rows.end(), start);
    std::vector<float*> places(rows.size());
    std::ranges::transform(rows, places.begin(),
                           [&](std::uint32_t row) { return values.row(row - start).data(); });
    kernel.compute(rows, places);
    for (std::size_t index = 0; index < rows.size(); ++index) {
      forecast_row(model, places[index], rows[index], forecast);
    }
  }
  return forecast;
}

}  // namespace gridwalk
