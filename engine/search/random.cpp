#include <absl/container/flat_hash_set.h>

#include "engine/search/sampler.hpp"
#include "engine/search/space.hpp"
#include "engine/study/hash.hpp"

namespace gridwalk {

std::vector<Proposal> propose_random(const Spec& spec, const StudyDefinition& study) {
  const auto wanted = static_cast<std::size_t>(spec.search.integer("trials"));
  std::vector<Proposal> proposals;
  absl::flat_hash_set<std::uint64_t> seen;
  std::size_t repeats_in_a_row = 0;
  // After so many repeats, the chance that a point of the space is still undrawn is about e^-20.
  const auto is_exhausted = [&] { return repeats_in_a_row > 1000 + 20 * seen.size(); };
  for (std::size_t round = 0; proposals.size() < wanted && !is_exhausted(); ++round) {
    const Block& block = spec.space[round % spec.space.size()];
    // Each block has its own stream, so that --only picks out the draws of the whole search.
    const Random random =
        Random(spec.seed).keyed(stable_hash(block.name, round / spec.space.size()));
    Setting setting = resolve(block, study, std::bind_front(draw, random));
    if (seen.insert(stable_hash(to_text(setting))).second) {
      proposals.push_back({block.name, std::move(setting)});
      repeats_in_a_row = 0;
    } else {
      ++repeats_in_a_row;
    }
  }
  return proposals;
}

}  // namespace gridwalk
