#include "kernels/cluster/mixture.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "kernels/cluster/expectation.hpp"
#include "kernels/cluster/kmeans.hpp"
#include "kernels/core/stop.hpp"

namespace gridwalk {
namespace {

bool is_positive(double value) {
  return value > 0 && std::isfinite(value);
}

void check_floor(const MixtureOptions& options) {
  if (!is_positive(options.variance_floor)) {
    throw std::invalid_argument("the variance floor must be above 0");
  }
}

void check_start(const Matrix<double>& rows, const Gaussians& start) {
  check_rows(start.means);
  const auto fits = [&](const Matrix<double>& part) {
    return part.rows() == start.weights.size() && part.columns() == rows.columns();
  };
  if (!fits(start.means) || !fits(start.variances)) {
    throw std::invalid_argument("the start needs a mean and a variance for each weight and column");
  }
  if (!std::ranges::all_of(start.weights, is_positive) ||
      !std::ranges::all_of(start.variances.values(), is_positive)) {
    throw std::invalid_argument("the start's weights and variances must be above 0");
  }
}

void maximise(const Expectation& sums, std::size_t rows, double floor, Gaussians& components) {
  for (std::size_t component = 0; component < sums.rows.size(); ++component) {
    // The little more keeps a component that has lost all its rows finite.
    const double count = sums.rows[component] + 10 * std::numeric_limits<double>::epsilon();
    components.weights[component] = count / rows;
    for (std::size_t column = 0; column < sums.gaps.columns(); ++column) {
      const double move = sums.gaps(component, column) / count;
      components.means(component, column) += move;
      components.variances(component, column) =
          std::max(0.0, sums.squares(component, column) / count - move * move) + floor;
    }
  }
}

Mixture climb(const MixtureRows& rows, std::size_t count, Gaussians start,
              const MixtureOptions& options) {
  Mixture fit{.components = std::move(start), .labels = Labels(count)};
  double before = -std::numeric_limits<double>::infinity();
  for (bool moves = true; moves && fit.iterations < options.max_iterations; ++fit.iterations) {
    throw_if_stopped(options.stop);
    const Expectation sums = rows.expect(fit.components);
    maximise(sums, count, options.variance_floor, fit.components);
    moves = std::abs(sums.log_likelihood - before) >= options.tolerance * count;
    before = sums.log_likelihood;
  }
  fit.log_likelihood = rows.label(fit.components, fit.labels);
  if (!std::isfinite(fit.log_likelihood)) {
    throw std::invalid_argument("the variances are too small for rows that lie so far apart");
  }
  const std::size_t parameters =
      2 * fit.components.means.values().size() + fit.components.weights.size() - 1;
  fit.bic = parameters * std::log(count) - 2 * fit.log_likelihood;
  return fit;
}

Mixture likeliest_start(const Matrix<double>& rows, const MixtureRows& slabs, std::size_t k,
                        const MixtureOptions& options) {
  Mixture best;
  for (int start = 0; start == 0 || (k > 1 && start < options.restarts); ++start) {
    const KMeans clusters = kmeans(rows, k,
                                   {.restarts = 1,
                                    .seed = Random(options.seed).keyed(start).bits(),
                                    .threads = options.threads,
                                    .stop = options.stop});
    Mixture fit = climb(slabs, rows.rows(),
                        gaussians_of(rows, clusters.partition, options.variance_floor), options);
    if (start == 0 || fit.log_likelihood > best.log_likelihood) {
      best = std::move(fit);
    }
  }
  return best;
}

MixtureRows checked_slabs(const Matrix<double>& rows, const MixtureOptions& options) {
  check_floor(options);
  check_rows(rows, options.threads);
  return {rows, options.threads};
}

}  // namespace

Gaussians gaussians_of(const Matrix<double>& rows, const Partition& partition,
                       double variance_floor) {
  const std::size_t k = partition.sizes.size();
  Gaussians components{.means = partition.centres, .variances{k, rows.columns()}};
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    const auto values = rows.row(row);
    const auto mean = partition.centres.row(partition.labels[row]);
    const auto squares = components.variances.row(partition.labels[row]);
    for (std::size_t column = 0; column < values.size(); ++column) {
      squares[column] += (values[column] - mean[column]) * (values[column] - mean[column]);
    }
  }
  for (std::size_t cluster = 0; cluster < k; ++cluster) {
    const double size = std::max<double>(1, partition.sizes[cluster]);
    components.weights.push_back(size / rows.rows());
    for (double& variance : components.variances.row(cluster)) {
      variance = variance / size + variance_floor;
    }
  }
  return components;
}

Mixture mixture_from(const Matrix<double>& rows, Gaussians start, const MixtureOptions& options) {
  const MixtureRows slabs = checked_slabs(rows, options);
  check_start(rows, start);
  return climb(slabs, rows.rows(), std::move(start), options);
}

Mixture mixture(const Matrix<double>& rows, std::size_t k, const MixtureOptions& options) {
  return likeliest_start(rows, checked_slabs(rows, options), k, options);
}

SizedMixture size_mixture(const Matrix<double>& rows, std::size_t largest,
                          const MixtureOptions& options) {
  const MixtureRows slabs = checked_slabs(rows, options);
  check_cluster_count(largest, rows.rows());
  SizedMixture sized;
  for (std::size_t k = 1; k <= largest; ++k) {
    Mixture fit = likeliest_start(rows, slabs, k, options);
    sized.log_likelihoods.push_back(fit.log_likelihood);
    sized.bics.push_back(fit.bic);
    if (k == 1 || fit.bic < sized.best.bic) {
      sized.best = std::move(fit);
    }
  }
  return sized;
}

}  // namespace gridwalk
