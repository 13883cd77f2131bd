#pragma once

#include <cstddef>
#include <utility>

#include "kernels/core/matrix.hpp"
#include "kernels/linear/solver.hpp"

namespace gridwalk::linear {

/// The summed log loss of a softmax over K classes. The penalty makes a column's K weights add up
/// to 0, so the scores are K − 1 orthonormal contrasts (Helmert's): output k sets class k + 1
/// against the classes before it.
class LogLoss final : public Loss {
 public:
  /// `counts` is classes × padded patterns: the weight of the rows of each.
  explicit LogLoss(Matrix<double> counts) : counts_(std::move(counts)) {}

  /// What a score of 1 in an output adds to the log odds of a class.
  static double contrast(std::size_t output, std::size_t label);

  /// With three classes or more, each one's own log odds: where a class is unlikely, they matter
  /// little.
  Matrix<double> axes() const override;

  double evaluate(const Matrix<double>& scores, Matrix<double>& slopes,
                  Matrix<double>* curvatures) const override;

 private:
  Matrix<double> counts_;
};

}  // namespace gridwalk::linear
