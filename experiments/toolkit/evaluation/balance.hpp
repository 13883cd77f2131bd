#pragma once

#include <span>
#include <vector>

#include "experiments/toolkit/evaluation/problem.hpp"
#include "kernels/core/random.hpp"

namespace gridwalk {

/// The number of rows in each class.
std::vector<double> class_counts(const Observations& observations, const Rows& rows,
                                 std::size_t classes);

/// A random part of the rows, in their order, in which each class that is there has as many as
/// the smallest.
Rows undersample(const Observations& observations, const Rows& rows, std::size_t classes,
                 Random random);

/// Multiplies each class's probabilities by its factor, and makes each row sum to 1 again. By
/// Bayes' rule that moves them from one set of class rates to another.
void reweight(Matrix<double>& probabilities, std::span<const double> factors);

/// The first, where several are level.
std::vector<std::int32_t> most_probable(const Matrix<double>& probabilities);

}  // namespace gridwalk
