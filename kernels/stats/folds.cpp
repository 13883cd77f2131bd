#include "kernels/stats/folds.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <boost/math/distributions/students_t.hpp>

namespace gridwalk {

FoldMean::FoldMean(std::span<const double> values, double test_rows_per_training_row) {
  double sum = 0;
  for (const double value : values) {
    if (!std::isnan(value)) {
      ++count_;
      sum += value;
    }
  }
  mean_ = count_ > 0 ? sum / count_ : NAN;
  double squares = 0;
  for (const double value : values) {
    squares += std::isnan(value) ? 0 : (value - mean_) * (value - mean_);
  }
  sd_ = count_ > 1 ? std::sqrt(squares / (count_ - 1)) : NAN;
  standard_error_ = sd_ * std::sqrt(1 / count_ + test_rows_per_training_row);
}

double FoldMean::margin() const {
  if (!std::isfinite(standard_error_)) {
    return NAN;
  }
  // Nearly all calls have the same number of folds, and the quantile takes a search.
  thread_local std::pair<double, double> last;
  if (last.first != count_) {
    last = {count_, quantile(boost::math::students_t(count_ - 1), 0.975)};
  }
  return last.second * standard_error_;
}

double FoldMean::p_value() const {
  if (!std::isfinite(standard_error_)) {
    return NAN;
  }
  if (standard_error_ == 0) {
    return mean_ == 0 ? 1 : 0;
  }
  return 2 * cdf(boost::math::students_t(count_ - 1), -std::abs(mean_) / standard_error_);
}

std::vector<double> holm_adjusted(std::span<const double> p_values) {
  std::vector<std::size_t> order(p_values.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t test) { return std::isnan(p_values[test]); });
  std::ranges::sort(order, {}, [&](std::size_t test) { return p_values[test]; });
  std::vector<double> adjusted(p_values.size(), NAN);
  double highest = 0;
  for (std::size_t place = 0; place < order.size(); ++place) {
    highest = std::max(highest, (order.size() - place) * p_values[order[place]]);
    adjusted[order[place]] = std::min(1.0, highest);
  }
  return adjusted;
}

double variance_explained(std::span<const double> values, std::span<const std::size_t> groups) {
  std::vector<double> counts(std::ranges::max(groups) + 1);
  std::vector<double> sums(counts.size());
  for (std::size_t row = 0; row < values.size(); ++row) {
    ++counts[groups[row]];
    sums[groups[row]] += values[row];
  }
  double within = 0;
  for (std::size_t row = 0; row < values.size(); ++row) {
    within += std::pow(values[row] - sums[groups[row]] / counts[groups[row]], 2);
  }
  const double freedom =
      std::ssize(values) - std::ranges::count_if(counts, [](double count) { return count > 0; });
  const double variance = std::pow(FoldMean(values, 0).sd(), 2);
  if (!(variance > 0)) {
    return 0;
  }
  // With one value in each group, the groups are all that there is to tell the values apart.
  return freedom > 0 ? std::max(0.0, 1 - within / freedom / variance) : 1;
}

}  // namespace gridwalk
