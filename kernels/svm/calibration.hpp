#pragma once

#include <cmath>
#include <span>

#include "kernels/core/matrix.hpp"

namespace gridwalk::svm {

/// Turns a decision value into the probability of the positive class.
struct Sigmoid {
  double slope = 0;
  double offset = 0;

  double operator()(double decision) const {
    return 1 / (1 + std::exp(-(slope * decision + offset)));
  }

  bool operator==(const Sigmoid&) const = default;
};

/// Platt's (1999) fit to held-out decision values, with his smoothed targets. Labels are ±1.
/// A slope that would rank the rows against their decision values becomes 0.
Sigmoid fit_sigmoid(std::span<const double> decisions, std::span<const double> labels,
                    std::span<const double> weights);

/// The probabilities of the classes that agree best with those of their pairs, by the second
/// method of Wu, Lin and Weng (2004). `wins(i, j)` is that of class i, given that it is i or j.
void couple(const Matrix<double>& wins, std::span<double> probabilities);

}  // namespace gridwalk::svm
