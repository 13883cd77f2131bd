#include <algorithm>
#include <cmath>
#include <deque>

#include "engine/search/pruner.hpp"

namespace gridwalk {
namespace {

constexpr std::int64_t reduction = 3;
constexpr std::int64_t last_rung = 59'049;
/// A rung bars nobody until so many trials have reached it.
constexpr std::size_t fewest_rivals = 3;
/// The latest complete trials, which tell how well a rung foretells the end.
constexpr std::size_t most_witnesses = 64;
/// The first rung meets the hopeless trials, so it starts with some trust. The others earn theirs.
constexpr double first_rungs_trust = 0.75;
/// The trust that a rung starts with counts as so many witnesses.
constexpr double prior_witnesses = 5;

struct Witness {
  double at_rung = 0;
  double at_end = 0;
};

/// Kendall's tau-a: the share of pairs that keep their order, less the share that swap.
double concordance(const std::deque<Witness>& witnesses) {
  const auto order = [](double one, double other) { return int{one > other} - int{one < other}; };
  double sum = 0;
  for (const Witness& one : witnesses) {
    for (const Witness& other : witnesses) {
      sum += order(one.at_rung, other.at_rung) * order(one.at_end, other.at_end);
    }
  }
  const double count = witnesses.size();
  return count < fewest_rivals ? 0 : sum / (count * (count - 1));
}

class Rung {
 public:
  explicit Rung(double trust) : prior_trust_(trust), trust_(trust) {}

  void add(double loss) { sorted_.insert(std::ranges::upper_bound(sorted_, loss), loss); }

  void witness(Witness witness) {
    witnesses_.push_back(witness);
    if (witnesses_.size() > most_witnesses) {
      witnesses_.pop_front();
    }
    const double weight = witnesses_.size() / (witnesses_.size() + prior_witnesses);
    trust_ = std::max(0.0, std::lerp(prior_trust_, concordance(witnesses_), weight));
  }

  /// From 0 to 1.
  double trust() const { return trust_; }

  /// The worst loss of the best `share` of the trials that got here.
  double bar(double share) const {
    const auto passing = std::max(1UZ, static_cast<std::size_t>(share * (sorted_.size() + 1)));
    return sorted_.size() < std::max(fewest_rivals, passing) ? HUGE_VAL : sorted_[passing - 1];
  }

 private:
  std::vector<double> sorted_;
  std::deque<Witness> witnesses_;
  double prior_trust_;
  double trust_;
};

class Halving final : public Pruner {
 public:
  Halving() {
    for (std::int64_t epoch = 1; epoch <= last_rung; epoch *= reduction) {
      rungs_.emplace(epoch, epoch == 1 ? first_rungs_trust : 0);
    }
    rungs_.emplace(whole_fold, 0);
  }

  void observe(const Attempt& attempt) override {
    for (const auto& [epoch, loss] : attempt.curve) {
      rungs_.at(epoch).add(loss);
      if (attempt.ending == Ending::complete && epoch != whole_fold) {
        rungs_.at(epoch).witness({loss, attempt.losses.front()});
      }
    }
  }

  RungLosses thresholds() const override {
    RungLosses worst;
    for (const auto& [epoch, rung] : rungs_) {
      // Early scores are often noise, and a full cut at each rung would then lose the best trials.
      worst[epoch] =
          rung.bar(epoch == whole_fold ? 0.5 : std::lerp(1.0, 1.0 / reduction, rung.trust()));
    }
    return worst;
  }

 private:
  std::map<std::int64_t, Rung> rungs_;
};

}  // namespace

std::unique_ptr<Pruner> make_halving_pruner() {
  return std::make_unique<Halving>();
}

}  // namespace gridwalk
