#pragma once

#include <span>
#include <vector>

namespace gridwalk {

/// The mean of a score, or of a difference between two trials, over the folds where it is defined.
///
/// Folds share training rows, so their scores vary less than independent ones would. The variance
/// of the mean is therefore taken as s² (1/folds + test rows/training rows), after Nadeau and
/// Bengio 2003, "Inference for the generalization error". With too few folds, figures are NaN.
class FoldMean {
 public:
  FoldMean(std::span<const double> values, double test_rows_per_training_row);

  double mean() const { return mean_; }
  /// With n - 1 below the line.
  double sd() const { return sd_; }
  /// Half the width of the 95% interval.
  double margin() const;
  /// Two-sided, for a true mean of 0.
  double p_value() const;

 private:
  double count_ = 0;
  double mean_;
  double sd_;
  double standard_error_;
};

/// Holm's correction for the number of tests. NaN counts as no test, and stays NaN.
std::vector<double> holm_adjusted(std::span<const double> p_values);

/// The share of the values' variance that lies between their groups, less what chance would put
/// there (Kelley's epsilon squared), and at least 0. Groups are numbered from 0.
double variance_explained(std::span<const double> values, std::span<const std::size_t> groups);

}  // namespace gridwalk
