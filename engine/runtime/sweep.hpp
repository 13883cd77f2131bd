#pragma once

#include <filesystem>
#include <stop_token>

#include "engine/runtime/machine.hpp"
#include "engine/runtime/world.hpp"
#include "engine/study/study.hpp"

namespace gridwalk {

struct SweepRequest {
  const Spec& spec;
  const StudyDefinition& definition;
  std::filesystem::path output;
  Allowance allowance;
  std::stop_token stop;
};

/// Runs or resumes a sweep, from raw files to the result file. All ranks call it, and all return
/// or all throw: a Failure if it stopped early, and also if it finished with failed trials.
void run_sweep(World& world, const SweepRequest& request);

}  // namespace gridwalk
