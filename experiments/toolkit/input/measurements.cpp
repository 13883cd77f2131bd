#include "experiments/toolkit/input/measurements.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <tuple>

namespace gridwalk {
namespace {

/// The first of the sorted totals, and all that overlaps link to it.
std::span<const Measurement> first_run(std::span<const Measurement> totals) {
  std::int64_t end = totals[0].utc + 1;
  std::size_t size = 0;
  for (; size < totals.size() && totals[size].utc < end; ++size) {
    end = std::max(end, totals[size].utc + totals[size].seconds);
  }
  return totals.first(size);
}

std::uint32_t fullest_device(std::span<const Measurement> run) {
  if (run.size() == 1) {
    return run[0].device;
  }
  std::map<std::uint32_t, double> sums;
  for (const Measurement& total : run) {
    sums[total.device] += total.value;
  }
  return std::ranges::max_element(sums, {}, [](const auto& sum) { return sum.second; })->first;
}

}  // namespace

void count_once(std::vector<Measurement>& totals) {
  const auto order = [](const Measurement& total) {
    return std::tuple(total.utc, total.device, total.seconds, total.value);
  };
  if (!std::ranges::is_sorted(totals, {}, order)) {
    std::ranges::sort(totals, {}, order);
  }
  totals.erase(std::ranges::unique(totals, {}, order).begin(), totals.end());
  std::size_t kept = 0;
  for (std::span<const Measurement> left = totals; !left.empty();) {
    const auto run = first_run(left);
    const std::uint32_t device = fullest_device(run);
    for (const Measurement& total : run) {
      if (total.device == device) {
        totals[kept++] = total;
      }
    }
    left = left.subspan(run.size());
  }
  totals.resize(kept);
}

}  // namespace gridwalk
