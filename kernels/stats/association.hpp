#pragma once

#include <cstdint>
#include <span>
#include <stop_token>
#include <vector>

#include "kernels/stats/agreement.hpp"

namespace gridwalk {

/// Both are NaN where there is nothing to compare.
struct TestResult {
  double statistic = 0;
  double p = 0;
};

/// Whether groups, such as genders, fall into categories, such as clusters, in the same shares.
struct Association {
  /// Each category's part of the statistic: does its mix of groups fit that of all items?
  std::vector<TestResult> categories;
  TestResult overall;
};

/// Pearson's chi-squared test, with no continuity correction, on counts by group (row) and category
/// (column). It assumes that the items are independent.
Association chi_squared_test(const Counts& counts);

struct PermutationOptions {
  int permutations = 999;
  std::uint64_t seed = 1;
  int threads = 1;  ///< it does not change the result
  std::stop_token stop;
};

/// The same statistics, judged by shuffling the groups among people. That stays valid when each
/// person gives many items that resemble each other. `counts` has a row for each person and a
/// column for each category. p = (1 + shuffles at least as extreme) / (1 + shuffles).
Association permutation_test(const Counts& counts, std::span<const std::uint32_t> groups,
                             const PermutationOptions& options = {});

}  // namespace gridwalk
