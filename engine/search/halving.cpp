#include <algorithm>
#include <cmath>

#include "engine/search/pruner.hpp"

namespace gridwalk {
namespace {

constexpr std::int64_t reduction = 3;
constexpr std::int64_t last_rung = 59'049;
/// A rung bars nobody until so many trials have reached it.
constexpr std::size_t fewest_rivals = 3;

class Halving final : public Pruner {
 public:
  Halving() {
    for (std::int64_t epoch = 1; epoch <= last_rung; epoch *= reduction) {
      losses_[epoch];
    }
    losses_[whole_fold];
  }

  void observe(const Attempt& attempt) override {
    for (const auto& [rung, loss] : attempt.curve) {
      std::vector<double>& sorted = losses_.at(rung);
      sorted.insert(std::ranges::upper_bound(sorted, loss), loss);
    }
  }

  RungLosses thresholds() const override {
    RungLosses worst;
    for (const auto& [rung, sorted] : losses_) {
      // The last cut is gentler, as it judges fully trained models by one noisy fold.
      const std::size_t share = rung == whole_fold ? 2 : reduction;
      worst[rung] =
          sorted.size() < fewest_rivals ? HUGE_VAL : sorted[(sorted.size() + 1) / share - 1];
    }
    return worst;
  }

 private:
  std::map<std::int64_t, std::vector<double>> losses_;
};

}  // namespace

std::unique_ptr<Pruner> make_halving_pruner() {
  return std::make_unique<Halving>();
}

}  // namespace gridwalk
