#pragma once

#include <functional>

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace gridwalk::testing {

/// Runs a check once for each instruction set that was compiled and that this processor has,
/// so that a test can hold them all to one result.
inline void on_each_instruction_set(const std::function<void()>& check) {
  const auto before = hwy::SupportedTargets();
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(before);
}

}  // namespace gridwalk::testing
