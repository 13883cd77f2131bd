#pragma once

#include <cstdint>
#include <stop_token>
#include <vector>

#include "engine/runtime/machine.hpp"
#include "engine/store/records.hpp"
#include "engine/study/study.hpp"

namespace gridwalk {

struct RetimingRequest {
  Study& study;
  std::vector<Trial> trials;
  /// The spec's, so that each fold is the very fit that the sweep made.
  std::uint64_t seed = 0;
  int repeats = 1;
  Machine machine;
  std::stop_token stop;
};

/// Runs one task at a time: first a fold of each trial to warm up, then rounds in which all trials
/// run all their folds, in a new order each time. So a drift of the machine favours no trial.
///
/// It gives a record for each trial, of the rounds that were whole when a stop came.
std::vector<RetimedRecord> time_again(const RetimingRequest& request);

}  // namespace gridwalk
