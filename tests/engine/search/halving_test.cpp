// Halving, on learning curves that tell more or less of how a trial will end.

#include <gmock/gmock.h>

#include "tests/support/search.hpp"

namespace gridwalk {
namespace {

struct Toll {
  /// Of the best twentieth of the trials.
  double best_kept = 0;
  /// Of the epochs that no pruning would take.
  double epochs_spent = 0;
};

/// Trials of five folds and 81 epochs. A trial ends at x, and each early loss is x plus noise.
Toll toll_of_halving(double noise, std::uint64_t seed) {
  constexpr double whole_trial = 5 * 81;
  testing::Search search{.sampler = "random", .pruner = "halving", .trials = 600, .seed = seed};
  testing::add_model(search, "curve", {{"x", Range{0, 1}}});
  Random random(seed);
  Toll toll;
  double best = 0;
  search.run([&](const Trial& trial) {
    const double end = trial.setting.real("x");
    best += end < 0.05 ? 1 : 0;
    Attempt attempt{.ending = Ending::pruned};
    for (const std::int64_t rung : {1L, 3L, 9L, 27L, whole_fold}) {
      const double loss = end + (rung == whole_fold ? 0 : noise * random.normal());
      if (!trial.pruning.passes(rung, {{"loss", loss}}, attempt.curve)) {
        toll.epochs_spent += std::min(rung, 81L) / whole_trial / search.trials;
        return attempt;
      }
    }
    toll.epochs_spent += 1.0 / search.trials;
    toll.best_kept += end < 0.05 ? 1 : 0;
    return Attempt{.losses = {end}, .curve = attempt.curve};
  });
  toll.best_kept /= best;
  return toll;
}

// The first rung and the whole fold alone would spend a fifth.
TEST(Halving, SavesMostEpochsWhereEarlyScoresTell) {
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    EXPECT_LT(toll_of_halving(0, seed).epochs_spent, 0.15);
  }
}

// Four cuts to a third would keep one in 81 of them.
TEST(Halving, KeepsTheBestTrialsWhereEarlyScoresAreNoise) {
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    const Toll toll = toll_of_halving(100, seed);
    EXPECT_GT(toll.best_kept, 0.6);
    EXPECT_LT(toll.epochs_spent, 0.65);
  }
}

}  // namespace
}  // namespace gridwalk
