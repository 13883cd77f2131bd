#include "engine/slurm/request.hpp"

#include <cmath>

#include <gtest/gtest.h>

#include "engine/slurm/site.hpp"
#include "engine/study/error.hpp"
#include "kernels/core/random.hpp"

namespace gridwalk {
namespace {

constexpr double gib = 0x1p30;
constexpr Supply cluster{
    .cores_per_node = 64, .bytes_per_node = 200 * gib, .most_nodes = 4, .most_seconds = 86'400};

TEST(JobRequest, AShortSweepGetsFewCores) {
  const JobRequest job = size_request({.core_seconds = 1500, .cores_filled = 2000}, cluster, {});
  EXPECT_EQ(job.nodes * job.cores_per_node, 3);
  EXPECT_EQ(job.expected_seconds, 500);
}

TEST(JobRequest, ALongSweepGetsTheMostNodesAndTime) {
  const JobRequest job = size_request({.core_seconds = 1e9, .cores_filled = 2000}, cluster, {});
  EXPECT_EQ(job.nodes * job.cores_per_node, 256);
  EXPECT_EQ(job.minutes, 24 * 60);
}

TEST(JobRequest, StaysWithinTheSweepAndTheCluster) {
  Random random(8);
  for (int round = 0; round < 2000; ++round) {
    const int widest = 1 << random.below(8);
    const Demand demand{.core_seconds = std::pow(10, 8 * random.uniform()),
                        .longest_task_seconds = 5000 * random.uniform(),
                        .cores_filled = widest + static_cast<std::int64_t>(random.below(600)),
                        .widest_task = widest,
                        .data_bytes = 20 * gib * random.uniform(),
                        .task_bytes = 20 * gib * random.uniform()};
    const Wishes wishes{.nodes = random.chance(0.5) ? std::optional<int>(1 + random.below(40))
                                                    : std::nullopt};
    const JobRequest job = size_request(demand, cluster, wishes);
    ASSERT_GE(job.nodes, 1);
    ASSERT_LE(job.nodes, wishes.nodes.value_or(4));
    ASSERT_LE(job.nodes * job.cores_per_node, demand.cores_filled);
    ASSERT_GE(job.cores_per_node, std::min(widest, 64));
    ASSERT_LE(job.cores_per_node, 64);
    ASSERT_GT(0.9 * 0x1p20 * job.mebibytes_per_node, demand.data_bytes + demand.task_bytes);
    ASSERT_LE(job.mebibytes_per_node, 200 * 1024);
  }
}

TEST(JobRequest, RefusesAJobThatCouldMakeNoProgress) {
  EXPECT_NO_THROW(size_request({.loading_seconds = 15}, cluster, {.seconds = 60}));
  EXPECT_THROW(size_request({.loading_seconds = 25}, cluster, {.seconds = 60}), InputError);
  EXPECT_THROW(size_request({.task_bytes = 190 * gib}, cluster, {}), InputError);
  EXPECT_THROW(size_request({}, cluster, {.seconds = 90'000}), InputError);
}

TEST(TimeLimit, TakesEveryFormOfSbatchsManual) {
  const std::map<std::string, double> forms{
      {"5", 300},      {"5:30", 330},          {"2:05:30", 7530},
      {"1-2", 93'600}, {"1-2:05", 93'900},     {"1-2:05:30", 93'930},
      {"1.5h", 5400},  {"infinite", HUGE_VAL}, {"UNLIMITED", HUGE_VAL}};
  for (const auto& [text, seconds] : forms) {
    EXPECT_EQ(parse_time_limit(text), seconds) << text;
  }
  for (const char* text :
       {"", "soon", "1:2:3:4", "1:2-3", "1-2-3", "-5", "5:", "1:2:3:4:5:6:7:8:9"}) {
    EXPECT_FALSE(parse_time_limit(text)) << text;
  }
}

}  // namespace
}  // namespace gridwalk
