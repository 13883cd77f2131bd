#include "engine/search/sampler.hpp"

#include <algorithm>

namespace gridwalk {

const std::vector<Sampler>& samplers() {
  static const std::vector<Sampler> catalogue{
      {"grid", propose_grid},
      {"random", propose_random},
      {"tpe", propose_random, make_tpe},
      {"evolution", propose_random, make_evolution},
  };
  return catalogue;
}

const Sampler& find_sampler(std::string_view name) {
  return *std::ranges::find(samplers(), name, &Sampler::name);
}

}  // namespace gridwalk
