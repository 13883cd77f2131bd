#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stop_token>
#include <vector>

#include "kernels/svm/kernel.hpp"

namespace gridwalk::svm {

/// The dual of a two-class machine: minimise ½ βᵀKβ − yᵀβ, where the coefficients β add up to 0
/// and each lies between 0 and y × its cost. The labels y are ±1.
struct Dual {
  std::vector<double> lower;
  std::vector<double> upper;
  std::vector<double> coefficients;
  /// y − Kβ. At the optimum, none that can rise has a larger one than any that can fall.
  std::vector<double> residuals;
  std::size_t steps = 0;

  bool can_rise(std::size_t point) const { return coefficients[point] < upper[point]; }
  bool can_fall(std::size_t point) const { return coefficients[point] > lower[point]; }

  /// The constant of the decision function.
  double bias() const;
};

/// Goes on from a feasible point until no two residuals break that rule by `tolerance`, as libsvm
/// does, and says whether it got there. Like ThunderSVM (Wen et al. 2018) it solves a few hundred
/// of the worst points at a time, whose kernel fits the processor's cache.
bool solve(Dual& dual, KernelCache& cache, double tolerance, const std::stop_token& stop);

}  // namespace gridwalk::svm
