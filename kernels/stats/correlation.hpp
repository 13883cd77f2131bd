#pragma once

#include <cstdint>
#include <span>
#include <stop_token>
#include <vector>

namespace gridwalk {

struct Interval {
  double low = 0;
  double high = 0;
};

/// Pearson's r with two 95% intervals. All are NaN where either side is constant.
struct Correlation {
  double r = 0;
  /// By Fisher's transformation, as in SciPy. It takes the items to be independent.
  Interval of_items;
  /// The middle 95% of r when people are drawn with replacement, each with all their items. A draw
  /// in which either side is constant shows no relation, and counts as 0. NaN for one person.
  Interval of_people;
};

struct CategorisedValue {
  std::uint32_t person = 0;
  std::uint32_t category = 0;
  double value = 0;
};

struct ResamplingOptions {
  int resamples = 2000;
  std::uint64_t seed = 1;
  std::stop_token stop;
};

/// For each category, the correlation of the items' values with being in it (0 or 1). Each person's
/// items must stand together. Throws std::invalid_argument if they do not.
std::vector<Correlation> correlate_categories(std::span<const CategorisedValue> items,
                                              std::size_t categories,
                                              const ResamplingOptions& options = {});

}  // namespace gridwalk
