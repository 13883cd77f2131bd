#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "experiments/toolkit/evaluation/model.hpp"
#include "experiments/toolkit/memo.hpp"
#include "kernels/neural/mlp.hpp"

namespace gridwalk {

/// The arguments of `fit_mlp`.
struct MlpJob {
  LabelledRows training;
  std::optional<LabelledRows> validation;
  MlpOptions options;
};

FitNeeds mlp_needs(const MlpOptions& options, const FitSize& size);

/// Foretells fits from short pilot fits on the same rows. No count of operations would do, since
/// the time depends on how many units die. Networks of about the same cost share one pilot.
class MlpTimer {
 public:
  TimeEstimate estimate(const MlpJob& job) const;

 private:
  /// For each step of a pilot, its time over the time guessed for it.
  Memo<std::vector<double>> pilots_;
};

}  // namespace gridwalk
