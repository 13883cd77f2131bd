#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "engine/search/sampler.hpp"
#include "engine/search/space.hpp"
#include "engine/study/error.hpp"
#include "engine/study/hash.hpp"

namespace gridwalk {
namespace {

/// As a double, since a careless grid overflows any integer.
double count_combinations(const Block& block) {
  double count = 1;
  for (const auto& [key, domain] : block.domains) {
    if (const auto* choices = std::get_if<Choices>(&domain)) {
      count *= choices->size();
    }
  }
  return count;
}

std::int64_t count_draws(const Block& block) {
  const auto is_range = [](const auto& keyed) {
    return std::holds_alternative<Range>(keyed.second);
  };
  return std::ranges::any_of(block.domains, is_range) ? block.draws : 1;
}

/// Reads the index as a number whose digits are the choices, the last key's changing fastest.
Setting combination(const Block& block, std::size_t index) {
  Setting chosen;
  for (const auto& [key, domain] : std::views::reverse(block.domains)) {
    if (const auto* choices = std::get_if<Choices>(&domain)) {
      chosen.values[key] = (*choices)[index % choices->size()];
      index /= choices->size();
    }
  }
  return chosen;
}

}  // namespace

std::vector<Proposal> propose_grid(const Spec& spec, const StudyDefinition& study) {
  double size = 0;
  for (const Block& block : spec.space) {
    size += count_combinations(block) * count_draws(block);
  }
  if (size > most_settings) {
    throw InputError(fmt::format(
        "the grid has {:.3g} settings, and the limit is {}; narrow it, or set search.sampler to "
        "\"random\"",
        size, most_settings));
  }
  std::vector<Proposal> proposals;
  for (const Block& block : spec.space) {
    const auto combinations = static_cast<std::size_t>(count_combinations(block));
    for (std::size_t index = 0; index < combinations; ++index) {
      const Setting chosen = combination(block, index);
      // Keyed by the choices and not by their position, so a widened grid keeps its draws.
      const Random random = Random(spec.seed).keyed(stable_hash(to_text(chosen)));
      for (std::int64_t round = 0; round < count_draws(block); ++round) {
        const auto pick = [&](const std::string& key, std::size_t item, const Domain& domain) {
          return chosen.has(key) ? chosen.at(key) : draw(random.keyed(round), key, item, domain);
        };
        proposals.push_back({block.name, resolve(block, study, pick)});
      }
    }
  }
  return proposals;
}

}  // namespace gridwalk
