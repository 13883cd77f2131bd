#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "engine/runtime/experiment.hpp"
#include "engine/runtime/machine.hpp"

namespace gridwalk {

/// What some trials will take.
struct Workload {
  std::vector<const Trial*> trials;
  std::int64_t tasks = 0;
  TimeEstimate core_time;
  double longest_task_seconds = 0;
  double longest_epoch_seconds = 0;
  /// Of the largest task.
  double memory_bytes = 0;
};

struct SweepEstimate {
  /// By whether they are baselines, their block and their model.
  std::map<std::tuple<bool, std::string, std::string>, Workload> families;
  /// The work that tasks share is in it too.
  Workload all;
  /// The CPU time of that work, which each start does again.
  double shared_seconds = 0;
  double data_bytes = 0;
};

/// Prepares the study, drops the trials that are skipped, and times a little of the others.
SweepEstimate estimate_sweep(Experiment& experiment, const Spec& spec, const Machine& machine);

}  // namespace gridwalk
