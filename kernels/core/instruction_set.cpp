#include "kernels/core/instruction_set.hpp"

#include <hwy/targets.h>

namespace gridwalk {

std::string instruction_set() {
  return hwy::TargetName(hwy::SupportedAndGeneratedTargets().front());
}

}  // namespace gridwalk
