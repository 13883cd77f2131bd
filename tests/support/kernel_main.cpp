// Runs the kernel tests once for each instruction set that was compiled and that this processor
// has.

#include <cstdint>
#include <iostream>
#include <vector>

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace {

class Narrowing final : public testing::EmptyTestEventListener {
 public:
  int rounds() const { return static_cast<int>(targets_.size()); }

  void OnTestIterationStart(const testing::UnitTest& /*tests*/, int round) override {
    // The first round keeps all sets, for the tests that compare them.
    hwy::SetSupportedTargetsForTest(round == 0 ? 0 : targets_.at(round));
    std::cout << "Instruction set: " << hwy::TargetName(targets_.at(round)) << '\n';
  }

 private:
  std::vector<std::int64_t> targets_ = hwy::SupportedAndGeneratedTargets();
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  auto* narrowing = new Narrowing;  // GoogleTest takes it over.
  testing::UnitTest::GetInstance()->listeners().Append(narrowing);
  GTEST_FLAG_SET(repeat, narrowing->rounds());
  return RUN_ALL_TESTS();
}
