#include "engine/runtime/machine.hpp"

#include <cmath>
#include <fstream>

#include <gtest/gtest.h>

#include "engine/runtime/limits.hpp"
#include "engine/store/temporary_folder.hpp"
#include "engine/study/setting.hpp"

namespace gridwalk {
namespace {

TEST(Machine, RanksSplitTheProcessorsThatTheyShare) {
  const std::vector<int> all{0, 1, 2, 3, 4, 5};
  EXPECT_EQ(share_of_cores(all, {all}, HUGE_VAL), 6);
  EXPECT_EQ(share_of_cores(all, {all, all, all}, HUGE_VAL), 2);
  EXPECT_EQ(share_of_cores({0, 1}, {{0, 1}, {2, 3}}, HUGE_VAL), 2);
  EXPECT_EQ(share_of_cores({0}, {{0}, {0}}, HUGE_VAL), 1);
  EXPECT_EQ(share_of_cores(all, {all, all}, 4.5), 2);
}

Limits limits_with(const TextMap& files) {
  const TemporaryFolder root;
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root.path() / name).parent_path());
    std::ofstream(root.path() / name) << text;
  }
  return cgroup_limits(root.path() / "self", root.path());
}

TEST(Machine, TheTightestControlGroupAboveTheProcessCounts) {
  const Limits second = limits_with({{"self", "0::/job/step\n"},
                                     {"job/memory.max", "1000\n"},
                                     {"job/cpu.max", "max 100000\n"},
                                     {"job/step/memory.max", "max\n"},
                                     {"job/step/cpu.max", "250000 100000\n"}});
  EXPECT_EQ(second.memory_bytes, 1000);
  EXPECT_EQ(second.quota_cores, 2.5);

  const Limits first = limits_with({{"self", "3:cpu,cpuacct:/job\n2:memory:/job\n"},
                                    {"cpu,cpuacct/cpu.cfs_quota_us", "-1\n"},
                                    {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
                                    {"cpu,cpuacct/job/cpu.cfs_quota_us", "300000\n"},
                                    {"cpu,cpuacct/job/cpu.cfs_period_us", "100000\n"},
                                    {"memory/job/memory.limit_in_bytes", "2000\n"}});
  EXPECT_EQ(first.memory_bytes, 2000);
  EXPECT_EQ(first.quota_cores, 3);

  EXPECT_EQ(limits_with({{"self", "0::/\n"}}).quota_cores, HUGE_VAL);
}

}  // namespace
}  // namespace gridwalk
