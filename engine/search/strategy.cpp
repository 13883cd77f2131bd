#include "engine/search/strategy.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "engine/study/hash.hpp"

namespace gridwalk {
namespace {

/// Results that a family needs before its strategy takes over from uniform draws.
constexpr double results_to_start = 6;
/// Trials that each family gets before results decide between families.
constexpr double opening_turns = 8;
/// The attempts, of all families, that earn their family more trials.
constexpr std::size_t leaders = 16;
/// The families with no leader get about this many trials, in all, for each of a sole leader's.
constexpr double outsiders_share = 0.4;
/// A family is spent when its strategy, and then uniform draws, give so many repeats in a row.
constexpr int strategy_tries = 4;
constexpr int uniform_tries = 200;

class FamilyLearner final : public Learner {
 public:
  FamilyLearner(std::vector<Family> families, MakeStrategy make_strategy)
      : families_(std::move(families)) {
    for (const Family& family : families_) {
      searches_.push_back({.strategy = make_strategy(family)});
    }
  }

  void observe(const Attempt& attempt) override {
    const Setting& setting = attempt.proposal.setting;
    const auto named = std::ranges::find_if(families_, [&](const Family& family) {
      return family.block() == attempt.proposal.block && family.model() == setting.text("model");
    });
    // Blocks may share a name, so names decide only for a setting that was never suggested.
    note_if_new(named - families_.begin(), setting);
    const std::size_t family = family_of_.at(stable_hash(to_text(setting)));
    searches_[family].elite.add(attempt, family, families_[family].point_of(setting));
    leaders_.add(attempt, family, {});
  }

  Proposal suggest(const Random& stream) override {
    Random random = stream;
    while (!std::ranges::all_of(searches_, &Search::is_spent)) {
      const std::size_t family = choose_family(random);
      if (std::optional<Setting> setting = new_setting(family, random)) {
        return {families_[family].block(), std::move(*setting)};
      }
      searches_[family].is_spent = true;
    }
    const Family& family = families_[random.below(families_.size())];
    return {family.block(), family.setting_at(family.draw(random))};
  }

 private:
  struct Search {
    std::unique_ptr<Strategy> strategy;
    Elite elite{largest_elite};
    std::size_t tried = 0;
    bool is_spent = false;
  };

  std::size_t choose_family(Random& random) const {
    const auto least_tried = std::ranges::min_element(searches_, {}, [](const Search& search) {
      return std::pair(search.is_spent, search.tried);
    });
    if (least_tried->tried < opening_turns) {
      return least_tried - searches_.begin();
    }
    // A family's chance is its credit over its trials, so trials settle at the root of credit.
    std::vector<double> chances(searches_.size(), std::pow(outsiders_share / searches_.size(), 2));
    for (const Elite::Member& leader : leaders_.best(leaders)) {
      chances[leader.family] += 1.0 / ((leader.rank + 1) * (leader.rank + 2));
    }
    for (std::size_t family = 0; family < searches_.size(); ++family) {
      const Search& search = searches_[family];
      chances[family] = search.is_spent ? 0 : chances[family] / search.tried;
    }
    return draw_index(chances, random);
  }

  std::optional<Setting> new_setting(std::size_t index, Random& random) {
    const Family& family = families_[index];
    const Search& search = searches_[index];
    const int guided = search.elite.entered() < results_to_start ? 0 : strategy_tries;
    for (int round = 0; round < guided + uniform_tries; ++round) {
      for (const Point& point : round < guided ? search.strategy->candidates(search.elite, random)
                                               : std::vector<Point>{family.draw(random)}) {
        if (Setting setting = family.setting_at(point); note_if_new(index, setting)) {
          return setting;
        }
      }
    }
    return {};
  }

  bool note_if_new(std::size_t family, const Setting& setting) {
    const bool is_new = family_of_.emplace(stable_hash(to_text(setting)), family).second;
    if (is_new) {
      ++searches_[family].tried;
      searches_[family].strategy->note(families_[family].point_of(setting));
    }
    return is_new;
  }

  const std::vector<Family> families_;
  /// One for each family.
  std::vector<Search> searches_;
  Elite leaders_{leaders};
  /// By the hash of each setting that was tried.
  std::unordered_map<std::uint64_t, std::size_t> family_of_;
};

}  // namespace

std::unique_ptr<Learner> learn_by_family(const Spec& spec, const StudyDefinition& study,
                                         MakeStrategy make_strategy) {
  return std::make_unique<FamilyLearner>(families_of(spec, study), make_strategy);
}

std::size_t draw_index(std::span<const double> weights, Random& random) {
  std::vector<double> ends(weights.size());
  std::partial_sum(weights.begin(), weights.end(), ends.begin());
  return std::ranges::upper_bound(ends, random.uniform() * ends.back()) - ends.begin();
}

}  // namespace gridwalk
