#pragma once

#include <stop_token>
#include <vector>

#include "kernels/core/features.hpp"
#include "kernels/core/matrix.hpp"
#include "kernels/linear/additive.hpp"

namespace gridwalk {

struct NaiveBayesOptions {
  double smoothing = 1;  ///< Added to the count of each level in each class; 0 acts as 1e-10.
};

struct NaiveBayesModel {
  /// Classes × numbers. A number that was constant in training has a precision of 0.
  struct Gaussians {
    Matrix<double> means;
    Matrix<double> precisions;

    bool operator==(const Gaussians&) const = default;
  };

  /// The logs of the prior, of the levels' likelihoods, and of the Gaussians' heights.
  AdditiveModel log_odds;
  std::vector<Gaussians> blocks;

  bool operator==(const NaiveBayesModel&) const = default;
};

/// Smoothed counts for categorical variables and a Gaussian for each number, as scikit-learn's
/// CategoricalNB times its GaussianNB with the prior counted once. An unseen level says nothing.
NaiveBayesModel fit_naive_bayes(const Features& features, const Targets& targets,
                                const NaiveBayesOptions& options, const std::stop_token& stop = {});

/// Rows × classes, probabilities.
Matrix<double> predict(const NaiveBayesModel& model, const Features& features);

}  // namespace gridwalk
