#include "engine/search/pruner.hpp"

namespace gridwalk {

const std::vector<PrunerKind>& pruners() {
  static const std::vector<PrunerKind> catalogue{
      {"none", nullptr},
      {"halving", make_halving_pruner},
  };
  return catalogue;
}

}  // namespace gridwalk
