#include "kernels/linear/naive_bayes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "kernels/core/probabilities.hpp"
#include "kernels/core/stop.hpp"
#include "kernels/core/targets.hpp"

namespace gridwalk {
namespace {

constexpr double least_smoothing = 1e-10;
/// Each variance grows by this share of the largest one, so that none is 0.
constexpr double variance_smoothing = 1e-9;

/// Calls `visit(entry, label, weight)` once for each class that an entry has rows of.
void for_each_entry_and_class(const FeatureBlock& block, const Targets& targets, auto&& visit) {
  if (block.entries() * targets.classes >= block.entry_of_row.size()) {
    for (std::size_t row = 0; row < block.entry_of_row.size(); ++row) {
      visit(block.entry_of_row[row], targets.labels[row], targets.weight(row));
    }
    return;
  }
  Matrix<double> weights(block.entries(), targets.classes);
  for (std::size_t row = 0; row < block.entry_of_row.size(); ++row) {
    weights(block.entry_of_row[row], targets.labels[row]) += targets.weight(row);
  }
  for (std::size_t entry = 0; entry < weights.rows(); ++entry) {
    for (std::size_t label = 0; label < weights.columns(); ++label) {
      if (weights(entry, label) > 0) {
        visit(entry, label, weights(entry, label));
      }
    }
  }
}

/// Levels × classes: log P(level | class).
Matrix<double> level_likelihoods(const FeatureBlock& block, const Targets& targets,
                                 std::span<const double> totals, double smoothing) {
  const BlockLayout& layout = block.layout;
  Matrix<double> counts(targets.classes, layout.levels() + layout.variables());
  for_each_entry_and_class(block, targets,
                           [&](std::size_t entry, std::size_t label, double weight) {
                             const auto of_class = counts.row(label);
                             for (const std::uint32_t level : block.departures_of(entry)) {
                               of_class[level] += weight;
                             }
                           });
  Matrix<double> likelihoods(layout.levels(), targets.classes);
  for (std::size_t label = 0; label < targets.classes; ++label) {
    const auto of_class = counts.row(label);
    for (std::size_t variable = 0; variable < layout.variables(); ++variable) {
      const std::uint32_t first = layout.first_level[variable];
      const std::uint32_t end = layout.first_level[variable + 1];
      const double seen = std::max(0.0, totals[label] - of_class[layout.unseen_level(variable)]);
      const double departed = std::accumulate(&of_class[first], &of_class[end], 0.0);
      of_class[layout.usual_level[variable]] = std::max(0.0, seen - departed);
      const double smoothed_total = seen + smoothing * (end - first);
      for (std::uint32_t level = first; level < end; ++level) {
        likelihoods(level, label) = std::log((of_class[level] + smoothing) / smoothed_total);
      }
    }
  }
  return likelihoods;
}

/// The variance of each number over all rows, unweighted as in scikit-learn. Sums are taken from
/// the first row's values, so that a constant gives exactly 0.
std::vector<double> overall_variances(const FeatureBlock& block) {
  const std::size_t numbers = block.layout.numbers;
  if (numbers == 0) {
    return {};
  }
  std::vector<double> sums(numbers);
  std::vector<double> variances(numbers);
  const auto origin = block.numbers.row(block.entry_of_row.front());
  for (const std::uint32_t entry : block.entry_of_row) {
    const auto values = block.numbers.row(entry);
    for (std::size_t number = 0; number < numbers; ++number) {
      const double shifted = static_cast<double>(values[number]) - origin[number];
      sums[number] += shifted;
      variances[number] += shifted * shifted;
    }
  }
  const double rows = block.entry_of_row.size();
  for (std::size_t number = 0; number < numbers; ++number) {
    variances[number] = (variances[number] - sums[number] * sums[number] / rows) / rows;
  }
  return variances;
}

/// Classes × numbers: the weighted mean in each class of `term(value, label, number)`.
Matrix<double> class_means(const FeatureBlock& block, const Targets& targets,
                           std::span<const double> totals, auto&& term) {
  Matrix<double> means(targets.classes, block.layout.numbers);
  if (means.columns() == 0) {
    return means;
  }
  for_each_entry_and_class(block, targets,
                           [&](std::size_t entry, std::size_t label, double weight) {
                             const auto values = block.numbers.row(entry);
                             const auto sums = means.row(label);
                             for (std::size_t number = 0; number < values.size(); ++number) {
                               sums[number] += weight * term(values[number], label, number);
                             }
                           });
  for (std::size_t label = 0; label < targets.classes; ++label) {
    for (double& mean : means.row(label)) {
      mean /= totals[label];
    }
  }
  return means;
}

void add_gaussians(const FeatureBlock& block, const Targets& targets,
                   std::span<const double> totals, std::span<const double> overall, double floor,
                   NaiveBayesModel& model) {
  Matrix<double> means = class_means(block, targets, totals,
                                     [](double value, std::size_t, std::size_t) { return value; });
  const Matrix<double> variances =
      class_means(block, targets, totals, [&](double value, std::size_t label, std::size_t number) {
        return (value - means(label, number)) * (value - means(label, number));
      });
  Matrix<double> precisions(targets.classes, overall.size());
  for (std::size_t label = 0; label < targets.classes; ++label) {
    for (std::size_t number = 0; number < overall.size(); ++number) {
      // A constant has the same Gaussian in all classes, whose huge terms would only cost digits.
      if (overall[number] > 0) {
        precisions(label, number) = 1 / (variances(label, number) + floor);
        model.log_odds.base[label] += std::log(precisions(label, number)) / 2;
      }
    }
  }
  model.blocks.push_back({std::move(means), std::move(precisions)});
}

void add_distances(const NaiveBayesModel::Gaussians& gaussians, const FeatureBlock& block,
                   Matrix<double>& log_odds) {
  if (gaussians.means.columns() != block.layout.numbers) {
    throw std::invalid_argument("the inputs have other numbers than the model was fitted on");
  }
  if (block.layout.numbers == 0) {
    return;
  }
  for (std::size_t row = 0; row < log_odds.rows(); ++row) {
    const auto values = block.numbers.row(block.entry_of_row[row]);
    for (std::size_t label = 0; label < log_odds.columns(); ++label) {
      double distance = 0;
      for (std::size_t number = 0; number < values.size(); ++number) {
        const double gap = values[number] - gaussians.means(label, number);
        distance += gap * gap * gaussians.precisions(label, number);
      }
      log_odds(row, label) -= distance / 2;
    }
  }
}

}  // namespace

NaiveBayesModel fit_naive_bayes(const Features& features, const Targets& targets,
                                const NaiveBayesOptions& options, const std::stop_token& stop) {
  if (!std::isfinite(options.smoothing) || options.smoothing < 0) {
    throw std::invalid_argument("smoothing must be finite and not negative");
  }
  const double smoothing = std::max(options.smoothing, least_smoothing);
  const std::vector<double> totals = class_weights(targets, features.rows);
  NaiveBayesModel model;
  for (const double total : totals) {
    model.log_odds.base.push_back(std::log(total));
  }
  std::vector<std::vector<double>> variances;
  double largest_variance = 0;
  for (const FeatureBlock& block : features.blocks) {
    throw_if_stopped(stop);
    model.log_odds.add_block(block.layout, level_likelihoods(block, targets, totals, smoothing));
    for (const double variance : variances.emplace_back(overall_variances(block))) {
      largest_variance = std::max(largest_variance, variance);
    }
  }
  for (std::size_t block = 0; block < features.blocks.size(); ++block) {
    throw_if_stopped(stop);
    add_gaussians(features.blocks[block], targets, totals, variances[block],
                  variance_smoothing * largest_variance, model);
  }
  return model;
}

Matrix<double> predict(const NaiveBayesModel& model, const Features& features) {
  Matrix<double> log_odds = additive_scores(model.log_odds, features);
  for (std::size_t block = 0; block < features.blocks.size(); ++block) {
    add_distances(model.blocks[block], features.blocks[block], log_odds);
  }
  return softmax(std::move(log_odds));
}

}  // namespace gridwalk
