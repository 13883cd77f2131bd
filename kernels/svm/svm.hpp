#pragma once

#include <cstddef>
#include <cstdint>
#include <stop_token>
#include <vector>

#include "kernels/core/features.hpp"
#include "kernels/core/matrix.hpp"
#include "kernels/svm/calibration.hpp"
#include "kernels/svm/points.hpp"

namespace gridwalk {

struct SvmOptions {
  double c = 1;      ///< The cost of a row's hinge loss; its weight multiplies it.
  double gamma = 0;  ///< In exp(−gamma × squared distance); 0 means 1 / columns.
  double tolerance = 1e-3;
  std::size_t cache_bytes = 256 << 20;  ///< For rows of the kernel; at least 16 rows are kept.
  std::uint64_t seed = 0;               ///< Draws the folds that the probabilities come from.
  int threads = 1;
};

struct SvmModel {
  /// One class against a later one; a positive decision is for the first.
  struct Machine {
    std::size_t first = 0;
    std::size_t second = 0;
    double bias = 0;
    svm::Sigmoid sigmoid;
    double dual_objective = 0;  ///< As libsvm states it, so below 0.

    bool operator==(const Machine&) const = default;
  };

  std::vector<BlockLayout> layouts;
  double gamma = 0;
  /// Class by class, from each class's `first_support` on.
  svm::Points support;
  std::vector<std::size_t> first_support;
  /// Classes × support vectors: a vector's coefficient in its machine against each other class.
  Matrix<double> coefficients;
  std::vector<Machine> machines;
  std::size_t iterations = 0;
  bool converged = true;

  bool operator==(const SvmModel&) const = default;
};

struct SvmForecast {
  /// Rows × machines.
  Matrix<double> decisions;
  /// By the machines' votes, so not always the most probable class.
  std::vector<std::int32_t> labels;
  /// Rows × classes.
  Matrix<double> probabilities;
};

/// A support vector classifier with a Gaussian kernel, one machine for each pair of classes, as in
/// libsvm. Its probabilities are calibrated by three-fold cross-validation of the training rows.
SvmModel fit_svm(const Features& features, const Targets& targets, const SvmOptions& options,
                 const std::stop_token& stop = {});

SvmForecast predict(const SvmModel& model, const Features& features, int threads = 1,
                    const std::stop_token& stop = {});

}  // namespace gridwalk
