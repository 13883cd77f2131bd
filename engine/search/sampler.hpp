#pragma once

#include <string>
#include <vector>

#include "engine/study/study.hpp"

namespace gridwalk {

struct Proposal {
  std::string block;
  Setting setting;
};

/// A way to choose settings from a spec's blocks. Asking it for more keeps those that it gave.
struct Sampler {
  std::string name;
  std::vector<Proposal> (*propose)(const Spec&, const StudyDefinition&);
};

const std::vector<Sampler>& samplers();

/// Every combination of each block's choices, with `draws` draws from its ranges for each.
std::vector<Proposal> propose_grid(const Spec& spec, const StudyDefinition& study);

/// `search.trials` different settings, from the blocks in turn; fewer if the space runs out.
std::vector<Proposal> propose_random(const Spec& spec, const StudyDefinition& study);

}  // namespace gridwalk
