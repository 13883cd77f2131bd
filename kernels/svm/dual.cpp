#include "kernels/svm/dual.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "kernels/core/stop.hpp"
#include "kernels/svm/pair_steps.hpp"
#include "kernels/svm/vectors.hpp"

namespace gridwalk::svm {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr std::size_t largest_working_set = 256;

/// The largest residual that can rise, and the least that can fall.
std::pair<double, double> extremes(const Dual& dual) {
  double rising = -infinity;
  double falling = infinity;
  for (std::size_t point = 0; point < dual.residuals.size(); ++point) {
    rising = std::max(rising, dual.can_rise(point) ? dual.residuals[point] : -infinity);
    falling = std::min(falling, dual.can_fall(point) ? dual.residuals[point] : infinity);
  }
  return {rising, falling};
}

/// Half are the points that break the rule most, each way. The others stay from the last set,
/// those between their bounds first, which keeps the sets from zigzagging.
std::vector<std::uint32_t> next_working_set(const Dual& dual, std::pair<double, double> extreme,
                                            std::vector<std::uint32_t> last, std::size_t size) {
  const std::size_t points = dual.residuals.size();
  std::vector<std::uint32_t> chosen;
  std::vector<bool> is_chosen(points);
  const auto choose = [&](std::uint32_t point) {
    if (!is_chosen[point] && chosen.size() < size) {
      is_chosen[point] = true;
      chosen.push_back(point);
    }
  };
  std::erase_if(
      last, [&](std::uint32_t point) { return !dual.can_rise(point) || !dual.can_fall(point); });
  const std::size_t each_way = (size - std::min(last.size(), size / 2)) / 2;
  std::vector<std::pair<double, std::uint32_t>> worst(points);
  for (const bool rising : {true, false}) {
    std::size_t found = 0;
    for (std::uint32_t point = 0; point < points; ++point) {
      const double residual = dual.residuals[point];
      worst[found] = {rising ? extreme.second - residual : residual - extreme.first, point};
      const bool can_move = rising ? dual.can_rise(point) : dual.can_fall(point);
      found +=
          static_cast<std::size_t>(can_move) & static_cast<std::size_t>(worst[found].first < 0);
    }
    const std::size_t taken = std::min(found, each_way);
    std::partial_sort(worst.begin(), worst.begin() + taken, worst.begin() + found);
    for (std::size_t index = 0; index < taken; ++index) {
      choose(worst[index].second);
    }
  }
  std::ranges::for_each(last, choose);
  return chosen;
}

}  // namespace

double Dual::bias() const {
  double sum = 0;
  std::size_t free = 0;
  for (std::size_t point = 0; point < residuals.size(); ++point) {
    if (can_rise(point) && can_fall(point)) {
      sum += residuals[point];
      ++free;
    }
  }
  if (free > 0) {
    return sum / free;
  }
  const auto [rising, falling] = extremes(*this);
  if (std::isfinite(rising) && std::isfinite(falling)) {
    return (rising + falling) / 2;
  }
  // Only one class has any cost, or neither.
  return (std::isfinite(rising) ? rising : 0) + (std::isfinite(falling) ? falling : 0);
}

bool solve(Dual& dual, KernelCache& cache, double tolerance, const std::stop_token& stop) {
  const std::size_t size = std::min(largest_working_set, cache.capacity());
  const std::size_t most_steps = dual.steps + std::max<std::size_t>(1e7, 1000 * dual.lower.size());
  std::vector<std::uint32_t> working;
  while (dual.steps < most_steps) {
    throw_if_stopped(stop);
    const auto extreme = extremes(dual);
    const double gap = extreme.first - extreme.second;
    if (gap < tolerance) {
      return true;
    }
    working = next_working_set(dual, extreme, std::move(working), size);
    const std::vector<const float*> rows = cache.fetch(working);
    Dual part;
    for (const std::uint32_t point : working) {
      part.lower.push_back(dual.lower[point]);
      part.upper.push_back(dual.upper[point]);
      part.coefficients.push_back(dual.coefficients[point]);
      // Near 0, single precision keeps their differences.
      part.residuals.push_back(dual.residuals[point] - extreme.second);
    }
    take_pair_steps(part, working, rows, std::max(tolerance / 2, gap / 10));
    dual.steps += std::max<std::size_t>(part.steps, 1);
    for (std::size_t index = 0; index < working.size(); ++index) {
      const double old = std::exchange(dual.coefficients[working[index]], part.coefficients[index]);
      if (old != part.coefficients[index]) {
        add_scaled(old - part.coefficients[index], rows[index], dual.residuals);
      }
    }
  }
  return false;
}

}  // namespace gridwalk::svm
