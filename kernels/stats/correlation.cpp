#include "kernels/stats/correlation.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <stdexcept>

#include "kernels/core/matrix.hpp"
#include "kernels/core/random.hpp"
#include "kernels/core/stop.hpp"

namespace gridwalk {
namespace {

constexpr double tail = 0.025;
/// The standard normal's quantile at 1 - tail.
constexpr double normal_quantile = 1.959963984540054;

/// Of one person's items, or those of them in one category. Values count from the mean of all.
struct Sums {
  std::size_t person = 0;
  double count = 0;
  double values = 0;
  double squares = 0;
};

/// A correlation needs only these sums, so a resample costs nothing for each item.
struct SumsByPerson {
  std::vector<Sums> all;
  /// Only the people who have the category.
  std::vector<std::vector<Sums>> of_category;
};

SumsByPerson sum_by_person(std::span<const CategorisedValue> items, std::size_t categories) {
  double mean = 0;
  for (const CategorisedValue& item : items) {
    mean += item.value;
  }
  mean /= items.size();
  SumsByPerson sums{.of_category = std::vector<std::vector<Sums>>(categories)};
  std::set<std::uint32_t> seen;
  for (std::size_t index = 0; index < items.size(); ++index) {
    const CategorisedValue& item = items[index];
    if (index == 0 || item.person != items[index - 1].person) {
      if (!seen.insert(item.person).second) {
        throw std::invalid_argument("each person's items must stand together");
      }
      sums.all.push_back({.person = sums.all.size()});
    }
    std::vector<Sums>& inside = sums.of_category.at(item.category);
    if (inside.empty() || inside.back().person != sums.all.back().person) {
      inside.push_back({.person = sums.all.back().person});
    }
    const double value = item.value - mean;
    for (Sums* sum : {&sums.all.back(), &inside.back()}) {
      ++sum->count;
      sum->values += value;
      sum->squares += value * value;
    }
  }
  return sums;
}

/// How often each person (row) is in each sample (column). Sample 0 is the data itself.
Matrix<float> draw_people(std::size_t people, const ResamplingOptions& options) {
  Matrix<float> times(people, options.resamples + 1);
  Random random(options.seed);
  for (std::size_t sample = 0; sample < times.columns(); ++sample) {
    for (std::size_t person = 0; person < people; ++person) {
      ++times(sample == 0 ? person : random.below(people), sample);
    }
  }
  return times;
}

std::vector<double> in_each_sample(const std::vector<Sums>& people, double Sums::* member,
                                   const Matrix<float>& times) {
  std::vector<double> totals(times.columns());
  for (const Sums& sums : people) {
    const auto drawn = times.row(sums.person);
    const double amount = sums.*member;
    for (std::size_t sample = 0; sample < totals.size(); ++sample) {
      totals[sample] += amount * drawn[sample];
    }
  }
  return totals;
}

Interval fisher_interval(double r, double items) {
  if (items <= 3) {
    return {-1, 1};
  }
  const double margin = normal_quantile / std::sqrt(items - 3);
  return {std::tanh(std::atanh(r) - margin), std::tanh(std::atanh(r) + margin)};
}

/// Between the two nearest values, as NumPy does it.
double quantile(std::span<double> values, double share) {
  const double place = share * (values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(place);
  std::ranges::nth_element(values, below);
  const double above =
      below + 1 < values.end() ? *std::min_element(below + 1, values.end()) : *below;
  return std::lerp(*below, above, place - std::floor(place));
}

Correlation summarise(std::span<double> samples, double items, std::size_t people) {
  const double r = samples.front();
  Correlation correlation{r, {NAN, NAN}, {NAN, NAN}};
  if (std::isnan(r)) {
    return correlation;
  }
  correlation.of_items = fisher_interval(r, items);
  if (const auto resamples = samples.subspan(1); people > 1 && !resamples.empty()) {
    std::ranges::replace_if(resamples, [](double one) { return std::isnan(one); }, 0.0);
    correlation.of_people = {quantile(resamples, tail), quantile(resamples, 1 - tail)};
  }
  return correlation;
}

}  // namespace

std::vector<Correlation> correlate_categories(std::span<const CategorisedValue> items,
                                              std::size_t categories,
                                              const ResamplingOptions& options) {
  const SumsByPerson sums = sum_by_person(items, categories);
  const Matrix<float> times = draw_people(sums.all.size(), options);
  const std::vector<double> counts = in_each_sample(sums.all, &Sums::count, times);
  const std::vector<double> values = in_each_sample(sums.all, &Sums::values, times);
  const std::vector<double> squares = in_each_sample(sums.all, &Sums::squares, times);
  std::vector<Correlation> correlations;
  std::vector<double> samples(times.columns());
  for (const std::vector<Sums>& inside : sums.of_category) {
    throw_if_stopped(options.stop);
    const std::vector<double> counts_inside = in_each_sample(inside, &Sums::count, times);
    const std::vector<double> values_inside = in_each_sample(inside, &Sums::values, times);
    for (std::size_t sample = 0; sample < samples.size(); ++sample) {
      const double share = counts_inside[sample] / counts[sample];
      const double together = values_inside[sample] - share * values[sample];
      const double of_category = counts_inside[sample] * (1 - share);
      const double of_values = squares[sample] - values[sample] * values[sample] / counts[sample];
      // Of equal values, only rounding is left.
      const bool varies = of_category > 0 && of_values > 1e-9 * squares[sample];
      samples[sample] =
          varies ? std::clamp(together / std::sqrt(of_category * of_values), -1.0, 1.0) : NAN;
    }
    correlations.push_back(summarise(samples, items.size(), sums.all.size()));
  }
  return correlations;
}

}  // namespace gridwalk
