#include "kernels/stats/association.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <stdexcept>

#include <boost/math/special_functions/gamma.hpp>

#include "kernels/core/parallel.hpp"
#include "kernels/core/random.hpp"
#include "kernels/core/stop.hpp"

namespace gridwalk {
namespace {

constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

struct Margins {
  std::vector<double> groups;
  std::vector<double> categories;
  double total = 0;

  explicit Margins(const Counts& counts) : groups(counts.rows()), categories(counts.columns()) {
    for (std::size_t group = 0; group < groups.size(); ++group) {
      for (std::size_t category = 0; category < categories.size(); ++category) {
        groups[group] += counts(group, category);
        categories[category] += counts(group, category);
      }
      total += groups[group];
    }
  }
};

/// Each category's sum of (observed - expected)² / expected, and last the sum of them all.
std::vector<double> statistics(const Counts& counts) {
  const Margins margins(counts);
  std::vector<double> sums(counts.columns() + 1);
  for (std::size_t category = 0; category < counts.columns(); ++category) {
    for (std::size_t group = 0; group < counts.rows(); ++group) {
      const double expected = margins.groups[group] * margins.categories[category] / margins.total;
      const double gap = counts(group, category) - expected;
      sums[category] += expected > 0 ? gap * gap / expected : 0;
    }
    sums.back() += sums[category];
  }
  return sums;
}

double degrees_of_freedom(std::span<const double> totals) {
  return std::max<double>(std::ranges::count_if(totals, [](double sum) { return sum > 0; }) - 1, 0);
}

TestResult judge(double statistic, double degrees) {
  return degrees > 0 ? TestResult{statistic, boost::math::gamma_q(degrees / 2, statistic / 2)}
                     : TestResult{undefined, undefined};
}

void add_person(std::span<std::int64_t> sums, std::span<const std::int64_t> person) {
  std::ranges::transform(sums, person, sums.begin(), std::plus());
}

/// Counts by group after a shuffle. The largest group is not drawn: it gets whoever is left.
Counts shuffled_counts(const Counts& people, std::span<const std::size_t> sizes,
                       std::span<const double> totals, Random random) {
  std::vector<std::uint32_t> order(people.rows());
  std::iota(order.begin(), order.end(), 0);
  const std::size_t largest = std::ranges::max_element(sizes) - sizes.begin();
  Counts counts(sizes.size(), people.columns());
  const auto rest = counts.row(largest);
  std::ranges::copy(totals, rest.begin());
  std::size_t left = order.size();
  for (std::size_t group = 0; group < sizes.size(); ++group) {
    if (group == largest) {
      continue;
    }
    for (std::size_t member = 0; member < sizes[group]; ++member) {
      std::uint32_t& drawn = order[random.below(left)];
      add_person(counts.row(group), people.row(drawn));
      drawn = order[--left];
    }
    std::ranges::transform(rest, counts.row(group), rest.begin(), std::minus());
  }
  return counts;
}

}  // namespace

Association chi_squared_test(const Counts& counts) {
  const Margins margins(counts);
  const auto sums = statistics(counts);
  const double degrees = degrees_of_freedom(margins.groups);
  Association result{.overall =
                         judge(sums.back(), degrees * degrees_of_freedom(margins.categories))};
  for (std::size_t category = 0; category < counts.columns(); ++category) {
    result.categories.push_back(
        judge(sums[category], margins.categories[category] > 0 ? degrees : 0));
  }
  return result;
}

Association permutation_test(const Counts& counts, std::span<const std::uint32_t> groups,
                             const PermutationOptions& options) {
  if (groups.size() != counts.rows() || groups.empty() || options.permutations < 1) {
    throw std::invalid_argument("a permutation test needs people, each in a group, and shuffles");
  }
  std::vector<std::size_t> sizes(std::ranges::max(groups) + 1);
  Counts observed(sizes.size(), counts.columns());
  for (std::size_t person = 0; person < groups.size(); ++person) {
    ++sizes[groups[person]];
    add_person(observed.row(groups[person]), counts.row(person));
  }
  const Margins margins(observed);
  std::vector<std::vector<double>> shuffles(options.permutations);
  parallel_for(shuffles.size(), options.threads, [&](std::size_t shuffle) {
    throw_if_stopped(options.stop);
    shuffles[shuffle] = statistics(
        shuffled_counts(counts, sizes, margins.categories, Random(options.seed).keyed(shuffle)));
  });

  Association result = chi_squared_test(observed);
  for (std::size_t index = 0; index <= counts.columns(); ++index) {
    TestResult& test = index < counts.columns() ? result.categories[index] : result.overall;
    // Statistics that are equal but for rounding count as equal.
    const auto extreme = std::ranges::count_if(
        shuffles, [&](const auto& sums) { return sums[index] >= test.statistic * (1 - 1e-12); });
    test.p = std::isnan(test.statistic) ? undefined : (1.0 + extreme) / (1 + shuffles.size());
  }
  return result;
}

}  // namespace gridwalk
