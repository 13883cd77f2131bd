#include "engine/report/comparisons.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace gridwalk {
namespace {

constexpr double significance = 0.05;
/// A number with more values than this is cut into so many equally filled bins.
constexpr std::size_t most_bins = 8;
constexpr std::size_t trials_per_bin = 4;

/// How much better each trial is than the reference, fold by fold.
struct Differences {
  std::vector<FoldMean> gains;
  std::vector<double> p_values;
};

Differences differences(const Contest& contest, const TrialEntry& reference, const Metric& metric) {
  const std::vector<double> theirs = fold_scores(reference, metric.name);
  Differences result;
  for (const TrialEntry* entry : contest) {
    std::vector<double> gains = fold_scores(*entry, metric.name);
    // Scores on different folds cannot be paired.
    gains.resize(gains.size() == theirs.size() ? gains.size() : 0);
    for (std::size_t fold = 0; fold < gains.size(); ++fold) {
      gains[fold] = (gains[fold] - theirs[fold]) * (metric.higher_is_better ? 1 : -1);
    }
    const FoldMean& gain = result.gains.emplace_back(gains, entry->trial.shape.overlap());
    result.p_values.push_back(entry == &reference ? NAN : gain.p_value());
  }
  result.p_values = holm_adjusted(result.p_values);
  return result;
}

/// The fastest to train of those that the test cannot tell from the best. The test is uncorrected,
/// as with a correction every further trial would let a worse one pass.
const TrialEntry* cheapest_as_good(const Contest& contest, const TrialEntry& best,
                                   const Differences& to_best) {
  const TrialEntry* cheapest = &best;
  for (std::size_t place = 0; place < contest.size(); ++place) {
    if (to_best.gains[place].p_value() >= significance &&
        mean_seconds(*contest[place], &Outcome::train) < mean_seconds(*cheapest, &Outcome::train)) {
      cheapest = contest[place];
    }
  }
  return cheapest;
}

void set_difference(TableBuilder& table, const std::string& name, const Differences& all,
                    std::size_t place) {
  const bool exists = place < all.gains.size();
  const FoldMean gain = exists ? all.gains[place] : FoldMean({}, 0);
  table.set(name, gain.mean()).set(name + "_low", gain.mean() - gain.margin());
  table.set(name + "_high", gain.mean() + gain.margin());
  table.set(name + "_p", exists ? all.p_values[place] : NAN);
}

/// Numbers each trial's group: its value, or the bin of its value.
std::vector<std::size_t> groups_of(const std::vector<Value>& values) {
  std::vector<Value> sorted = values;
  std::ranges::sort(sorted);
  const std::size_t different = std::set(sorted.begin(), sorted.end()).size();
  const bool is_ordered = !std::holds_alternative<std::string>(sorted.front());
  const std::size_t bins = std::clamp<std::size_t>(values.size() / trials_per_bin, 2, most_bins);
  std::vector<std::size_t> groups;
  for (const Value& value : values) {
    const std::size_t below = std::ranges::lower_bound(sorted, value) - sorted.begin();
    const bool is_binned = is_ordered && (different > most_bins || different == values.size());
    groups.push_back(is_binned ? below * bins / values.size() : below);
  }
  return groups;
}

}  // namespace

Table comparisons_table(const std::vector<Contest>& contests,
                        const std::vector<const TrialEntry*>& entries, const Metric& metric) {
  const std::map<std::string, Contest> baselines = baselines_in(entries);
  TableBuilder table("comparisons");
  for (const Contest& contest : contests) {
    // One fold has no spread to test against.
    if (contest.front()->trial.shape.folds < 2) {
      continue;
    }
    const TrialEntry& best = *winner_of(contest, metric);
    const Differences to_best = differences(contest, best, metric);
    const auto rivals = baselines.find(contest_of(best.trial));
    const Differences to_baseline =
        rivals == baselines.end()
            ? Differences{}
            : differences(contest, *winner_of(rivals->second, metric), metric);
    const TrialEntry* cheapest = cheapest_as_good(contest, best, to_best);
    for (std::size_t place = 0; place < contest.size(); ++place) {
      table.row().set("trial", contest[place]->trial.number);
      table.set("best", contest[place] == &best)
          .set("cheapest_as_good", contest[place] == cheapest);
      set_difference(table, "over_best", to_best, place);
      set_difference(table, "over_baseline", to_baseline, place);
    }
  }
  return table.finish();
}

Table importance_table(const std::vector<Contest>& contests, const Metric& metric) {
  TableBuilder table("importance");
  for (const Contest& contest : contests) {
    // By parameter: the trials that have it.
    std::map<std::string_view, std::pair<std::vector<Value>, Reals>> samples;
    for (const TrialEntry* entry : contest) {
      const double score = score_over_folds(*entry, metric.name).mean();
      for (const auto& [name, value] : entry->trial.setting.values) {
        if (std::isfinite(score)) {
          samples[name].first.push_back(value);
          samples[name].second.push_back(score);
        }
      }
    }
    const Trial& first = contest.front()->trial;
    for (const auto& [name, sample] : samples) {
      const auto& [values, scores] = sample;
      if (std::ranges::count(values, values.front()) < std::ssize(values)) {
        table.row().set("target", to_text(first.target)).set("split", first.shape.split);
        table.set("parameter", std::string(name)).set("trials", std::ssize(values));
        table.set("share", variance_explained(scores, groups_of(values)));
      }
    }
  }
  return table.finish();
}

}  // namespace gridwalk
