#include "experiments/sedentary/buckets.hpp"

namespace gridwalk::sedentary {
namespace {

/// He and Agu: moving under 1 minute in 30 is very sedentary, and under 2 in 20 sedentary.
std::uint32_t level_of(std::uint64_t still, std::uint64_t samples) {
  if (30 * still > 29 * samples) {
    return 2;
  }
  return 10 * still > 9 * samples ? 1 : 0;
}

}  // namespace

std::vector<RatedBucket> rate_buckets(const CategoryLog& activity, Minute width) {
  std::vector<RatedBucket> buckets;
  for (auto tally = activity.tallies.begin(); tally != activity.tallies.end();) {
    const auto start = static_cast<Minute>(floor_divide(tally->minute, width) * width);
    std::uint64_t still = 0;
    std::uint64_t samples = 0;
    for (; tally != activity.tallies.end() && tally->minute < start + width; ++tally) {
      still += tally->code == stationary ? tally->count : 0;
      samples += tally->code == unknown_activity ? 0 : tally->count;
    }
    if (samples > 0) {
      buckets.push_back({start, level_of(still, samples), static_cast<double>(still) / samples});
    }
  }
  return buckets;
}

}  // namespace gridwalk::sedentary
