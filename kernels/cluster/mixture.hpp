#pragma once

#include <cstdint>
#include <stop_token>
#include <vector>

#include "kernels/cluster/rows.hpp"

namespace gridwalk {

/// Normal distributions whose columns are independent, one to a row of each matrix.
struct Gaussians {
  std::vector<double> weights;
  Matrix<double> means;
  Matrix<double> variances;
};

struct MixtureOptions {
  /// Added to every variance, as scikit-learn's `reg_covar` is. Without it, a component that
  /// shrinks onto equal values would have an infinite likelihood.
  double variance_floor = 1e-6;
  /// A start ends when the mean log-likelihood of a row changes by less than this.
  double tolerance = 1e-3;
  int max_iterations = 100;
  int restarts = 10;
  std::uint64_t seed = 1;
  int threads = 1;  ///< it does not change the result
  std::stop_token stop;
};

struct Mixture {
  Gaussians components;
  /// The likeliest component of each row. A component may be that of no row.
  Labels labels;
  double log_likelihood = 0;  ///< of all rows together
  /// Schwarz's criterion: free parameters × ln(rows) - 2 × log-likelihood. Lower is better.
  double bic = 0;
  int iterations = 0;
};

/// Each cluster's share of the rows, its centre, and its variances plus the floor.
Gaussians gaussians_of(const Matrix<double>& rows, const Partition& partition,
                       double variance_floor);

/// Expectation-maximisation (Dempster, Laird and Rubin 1977) from the components given, step for
/// step as scikit-learn's GaussianMixture with diagonal covariances.
Mixture mixture_from(const Matrix<double>& rows, Gaussians start,
                     const MixtureOptions& options = {});

/// The likeliest of `restarts` fits, each from a k-means partition of its own. Throws
/// std::invalid_argument if fewer than k rows are distinct.
Mixture mixture(const Matrix<double>& rows, std::size_t k, const MixtureOptions& options = {});

struct SizedMixture {
  /// The fit of the least BIC.
  Mixture best;
  /// Of each size, from 1.
  std::vector<double> log_likelihoods;
  std::vector<double> bics;
};

/// Fits each size from 1 to `largest`.
SizedMixture size_mixture(const Matrix<double>& rows, std::size_t largest,
                          const MixtureOptions& options = {});

}  // namespace gridwalk
