#include "engine/search/sampler.hpp"

namespace gridwalk {

const std::vector<Sampler>& samplers() {
  static const std::vector<Sampler> catalogue{
      {"grid", propose_grid},
      {"random", propose_random},
  };
  return catalogue;
}

}  // namespace gridwalk
