#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/search/strategy.hpp"

namespace gridwalk {
namespace {

/// The population is this share of the attempts with a result. It starts small, since a search may
/// be short, and cannot go by `search.trials`, since raising that continues the same search.
constexpr double population_share = 0.04;
constexpr double smallest_population = 4;
/// A front of several objectives takes a population this many times larger.
constexpr double front_population = 2;
/// The chance that a coordinate is crossed, and the chance that it lies on the father's side.
constexpr double crossing_chance = 0.3;
constexpr double swapping_chance = 0.5;
/// About so many coordinates of a child mutate.
constexpr double mutations = 1;
/// The higher these distribution indices, the nearer a child stays to its parents.
constexpr double crossover_index = 2;
constexpr double mutation_index = 6;
/// Children after the first stand by in case it has been tried.
constexpr std::size_t brood = 4;

/// Simulated binary crossover (Deb and Agrawal 1995): the child on the side of `near`.
double crossed(double near, double far, Random& random) {
  const double share = random.uniform();
  const double base = share <= 0.5 ? 2 * share : 0.5 / (1 - share);
  return std::midpoint(near, far) + std::pow(base, 1 / (crossover_index + 1)) * (near - far) / 2;
}

/// Polynomial mutation (Deb and Goyal 1996), by at least a whole step where values are whole.
double mutated(const Axis& axis, double place, Random& random) {
  if (axis.categories() > 0) {
    return axis.draw(random);
  }
  place = axis.snapped(place);
  const double step =
      std::max(1 - std::pow(random.uniform(), 1 / (mutation_index + 1)), axis.cell_at(place));
  return random.chance(0.5) ? place + step : place - step;
}

/// NSGA-II in its steady state: each result joins the population at once, so that no generation
/// waits for its slowest trial.
class Evolution final : public Strategy {
 public:
  explicit Evolution(const Family& family) : family_(family) {}

  std::vector<Point> candidates(const Elite& elite, Random& random) const override {
    const double size = std::max(smallest_population, population_share * elite.entered()) *
                        (elite.has_several_objectives() ? front_population : 1);
    const auto population = elite.best(static_cast<std::size_t>(size));
    const auto tournament = [&]() -> const Point& {
      const std::size_t first = random.below(population.size());
      return population[std::min<std::size_t>(first, random.below(population.size()))].point;
    };
    std::vector<Point> children;
    while (children.size() < brood) {
      const Point& mother = tournament();
      children.push_back(child_of(mother, tournament(), random));
    }
    return children;
  }

 private:
  Point child_of(const Point& mother, const Point& father, Random& random) const {
    Point child = mother;
    for (std::size_t index = 0; index < child.size(); ++index) {
      const Axis& axis = family_.axes()[index];
      double& gene = child[index];
      double other = father[index];
      // An item that only one parent's list has comes from that parent.
      if (std::isnan(gene) || (!std::isnan(other) && random.chance(swapping_chance))) {
        std::swap(gene, other);
      }
      if (axis.categories() == 0 && !std::isnan(other) && random.chance(crossing_chance)) {
        gene = crossed(gene, other, random);
      }
      if (!std::isnan(gene) && random.chance(mutations / (child.size() + 1))) {
        gene = mutated(axis, gene, random);
      }
    }
    family_.settle(child, random);
    return child;
  }

  const Family& family_;
};

}  // namespace

std::unique_ptr<Learner> make_evolution(const Spec& spec, const StudyDefinition& study) {
  return learn_by_family(spec, study, [](const Family& family) -> std::unique_ptr<Strategy> {
    return std::make_unique<Evolution>(family);
  });
}

}  // namespace gridwalk
