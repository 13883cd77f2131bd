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
      // Not DisableTargets: Highway 1.0 forgets those whenever it is asked what is supported.
      // Better targets have lower bits.
      hwy::SetSupportedTargetsForTest(hwy::SupportedTargets() & ~(target - 1));
    }
  }
}

}  // namespace gridwalk
