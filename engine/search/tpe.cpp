#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/search/strategy.hpp"
#include "kernels/stats/parzen.hpp"

namespace gridwalk {
namespace {

/// The good attempts are this share of those with a result, within two limits.
constexpr double good_share = 0.22;
constexpr double fewest_good = 5;
constexpr double most_good = 25;
/// A good attempt's weight is 1 / (1 + its rank) to this power.
constexpr double rank_power = 0.8;
/// A bell's deviation is this much of the good attempts' own along its axis...
constexpr double spread_share = 0.85;
/// ...and at least `first_deviation` / (trials for each axis) ^ `narrowing`.
constexpr double first_deviation = 0.3;
constexpr double narrowing = 0.9;
/// A step is at least this much of the distance between two whole numbers.
constexpr double cell_share = 0.8;
/// About so many ordered coordinates of a candidate are drawn afresh.
constexpr double strays = 0.5;
/// The chance of that for a choice with no order.
constexpr double category_stray = 0.5;
/// The uniform distribution counts as so many trials.
constexpr double prior_trials = 1;
constexpr std::size_t candidate_count = 32;
/// Older trials are forgotten unless good, so that a suggestion's time has a bound.
constexpr std::size_t remembered_trials = 16'384;

using Members = std::span<const Elite::Member>;

/// The weighted standard deviation of those that have the axis.
double spread_along(std::size_t axis, Members members, std::span<const double> weights) {
  double total = 0;
  double sum = 0;
  double squares = 0;
  for (std::size_t index = 0; index < members.size(); ++index) {
    if (const double place = members[index].point[axis]; !std::isnan(place)) {
      total += weights[index];
      sum += weights[index] * place;
      squares += weights[index] * place * place;
    }
  }
  return total == 0 ? 0 : std::sqrt(std::max(0.0, squares / total - std::pow(sum / total, 2)));
}

/// Draws candidates around the good attempts, and prefers those where the good attempts are densest
/// relative to all trials. The papers divide by the density of the bad ones, which ranks candidates
/// alike; with all trials below the line, the unfinished ones keep candidates away as well.
class Tpe final : public Strategy {
 public:
  explicit Tpe(const Family& family)
      : family_(family),
        tried_(family.axes().size(), remembered_trials),
        trials_along_(family.axes().size()) {}

  void note(const Point& point) override {
    tried_.add(point);
    ++trials_;
    for (std::size_t axis = 0; axis < point.size(); ++axis) {
      trials_along_[axis] += std::isnan(point[axis]) ? 0 : 1;
    }
  }

  std::vector<Point> candidates(const Elite& elite, Random& random) const override {
    const double count = std::clamp(good_share * elite.entered(), fewest_good, most_good);
    const Members good = elite.best(static_cast<std::size_t>(count));
    Parzen promising(family_.axes().size(), good.size());
    std::vector<double> weights;
    for (const Elite::Member& member : good) {
      promising.add(member.point, weights.emplace_back(std::pow(1.0 + member.rank, -rank_power)));
    }
    const double usual_weight = std::accumulate(weights.begin(), weights.end(), 0.0) / trials_;
    const Kernel kernel = kernel_for(good, weights);

    std::vector<std::pair<double, Point>> scored;
    while (scored.size() < candidate_count) {
      Point point = draw_near(good[draw_index(weights, random)].point, kernel, random);
      const double promise = promising.log_sum(point, kernel.bells, prior_trials * usual_weight) -
                             tried_.log_sum(point, kernel.bells, prior_trials);
      scored.emplace_back(promise, std::move(point));
    }
    std::ranges::stable_sort(scored, std::greater(), &std::pair<double, Point>::first);
    std::vector<Point> points;
    points.reserve(scored.size());
    for (auto& [promise, point] : scored) {
      points.push_back(std::move(point));
    }
    return points;
  }

 private:
  /// By axis.
  struct Kernel {
    std::vector<double> deviations;
    std::vector<Bell> bells;
  };

  double stray_of(const Axis& axis) const {
    return axis.categories() > 0 ? category_stray : strays / (family_.axes().size() + 1);
  }

  Kernel kernel_for(Members good, std::span<const double> weights) const {
    const std::vector<Axis>& axes = family_.axes();
    Kernel kernel;
    for (std::size_t index = 0; index < axes.size(); ++index) {
      const Axis& axis = axes[index];
      const double least =
          first_deviation * std::pow(1 + trials_along_[index] / axes.size(), -narrowing);
      const double deviation = std::max(least, spread_share * spread_along(index, good, weights));
      kernel.deviations.push_back(deviation);
      kernel.bells.push_back(axis.categories() > 0
                                 ? Bell::categorical(axis.categories(), stray_of(axis))
                                 : Bell::normal(deviation, stray_of(axis)));
    }
    return kernel;
  }

  Point draw_near(Point point, const Kernel& kernel, Random& random) const {
    for (std::size_t index = 0; index < point.size(); ++index) {
      const Axis& axis = family_.axes()[index];
      double& place = point[index];
      if (std::isnan(place) || random.chance(stray_of(axis))) {
        place = axis.draw(random);
      } else if (axis.categories() == 0) {
        const double step = std::max(kernel.deviations[index], cell_share * axis.cell_at(place));
        place += step * random.normal();
      }
    }
    family_.settle(point, random);
    return point;
  }

  const Family& family_;
  Parzen tried_;
  double trials_ = 0;
  /// By axis, the trials that had it.
  std::vector<double> trials_along_;
};

}  // namespace

std::unique_ptr<Learner> make_tpe(const Spec& spec, const StudyDefinition& study) {
  return learn_by_family(spec, study, [](const Family& family) -> std::unique_ptr<Strategy> {
    return std::make_unique<Tpe>(family);
  });
}

}  // namespace gridwalk
