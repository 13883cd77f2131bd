#pragma once

#include <cstdint>
#include <vector>

#include "engine/search/sampler.hpp"

namespace gridwalk {

/// The settings that the spec's sampler chooses. It needs no data.
std::vector<Proposal> propose(const Spec& spec, const StudyDefinition& definition);

/// A trial for each setting and split, each once, and then the baselines of each target.
/// They are not yet numbered.
std::vector<Trial> make_trials(const std::vector<Proposal>& proposals,
                               const StudyDefinition& definition, const Study& study, int threads);

std::uint64_t task_key(const Trial& trial, int fold);

Task make_task(const Trial& trial, int fold, std::uint64_t spec_seed);

}  // namespace gridwalk
