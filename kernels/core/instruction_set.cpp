#include "kernels/core/instruction_set.hpp"

#include <cstdlib>
#include <string_view>

#include <hwy/targets.h>

namespace gridwalk {

std::string instruction_set() {
  return hwy::TargetName(hwy::SupportedAndGeneratedTargets().front());
}

void limit_instruction_set() {
  const char* widest = std::getenv("GRIDWALK_MAX_ISA");
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    if (widest != nullptr && std::string_view(widest) == hwy::TargetName(target)) {
      // Better targets have lower bits.
      hwy::DisableTargets(target - 1);
    }
  }
}

}  // namespace gridwalk
