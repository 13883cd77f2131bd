#include "engine/runtime/scheduler.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <gmock/gmock.h>

#include "kernels/core/random.hpp"

namespace gridwalk {
namespace {

struct Simulation {
  double seconds = 0;
  std::size_t batches = 0;
  std::vector<std::size_t> started;
};

/// Runs the jobs on a simulated clock, each for its cost, and holds every rank to its capacity.
Simulation simulate(const std::vector<Capacity>& ranks, const std::vector<Job>& jobs) {
  Scheduler scheduler(ranks);
  for (const Job& job : jobs) {
    EXPECT_TRUE(scheduler.add(job));
  }
  Simulation result;
  std::multimap<double, std::pair<Batch, double>> running;
  while (!scheduler.is_idle()) {
    while (const std::optional<Batch> batch = scheduler.next()) {
      double seconds = 0;
      for (const Job& job : batch->jobs) {
        seconds += job.cost;
        result.started.push_back(job.id);
      }
      running.emplace(result.seconds + seconds, std::pair(*batch, seconds));
      ++result.batches;
    }
    std::vector<Capacity> free = ranks;
    for (const auto& [end, timed] : running) {
      const Batch& batch = timed.first;
      const Job largest = std::ranges::max(batch.jobs, {}, &Job::memory_bytes);
      EXPECT_GE(free[batch.rank].cores -= largest.threads, 0);
      EXPECT_GE(free[batch.rank].memory_bytes -= largest.memory_bytes, 0);
    }
    const auto first = running.extract(running.begin());
    const auto& [batch, seconds] = first.mapped();
    result.seconds = first.key();
    scheduler.finish(batch.id, batch.jobs.size(), seconds);
  }
  return result;
}

TEST(Scheduler, StartsTheLongestFirst) {
  EXPECT_THAT(simulate({{1, 0}}, {{0, 2}, {1, 9}, {2, 2}, {3, 5}}).started,
              ::testing::ElementsAre(1, 3, 0, 2));
}

TEST(Scheduler, RunsEveryJobOnceWithinCoresAndMemory) {
  Random random(1);
  for (int round = 0; round < 50; ++round) {
    std::vector<Capacity> ranks{{2, 8e9}};
    while (random.chance(0.6)) {
      ranks.push_back({1 + static_cast<int>(random.below(8)), 1e10 * random.uniform()});
    }
    std::vector<Job> jobs;
    std::vector<std::size_t> ids;
    for (std::size_t id = 0; id < 200; ++id) {
      jobs.push_back({id, std::exp(3 * random.normal() - 5), 1 + static_cast<int>(random.below(12)),
                      8e9 * std::pow(random.uniform(), 4)});
      ids.push_back(id);
    }
    std::vector<std::size_t> started = simulate(ranks, jobs).started;
    std::ranges::sort(started);
    EXPECT_EQ(started, ids);
  }
}

TEST(Scheduler, KeepsToGrahamsBound) {
  Random random(2);
  std::vector<Job> jobs;
  double total = 0;
  for (std::size_t id = 0; id < 500; ++id) {
    total += jobs.emplace_back(Job{id, std::exp(random.normal())}).cost;
  }
  const double longest = std::ranges::max(jobs, {}, &Job::cost).cost;
  EXPECT_LE(simulate(std::vector<Capacity>(4, {4, 0}), jobs).seconds,
            4.0 / 3 * std::max(total / 16, longest));
}

TEST(Scheduler, ShortJobsTravelInBatchesAndStillEndTogether) {
  std::vector<Job> jobs(20'000);
  for (std::size_t id = 0; id < jobs.size(); ++id) {
    jobs[id] = {id, 1e-4};
  }
  const Simulation result = simulate({{2, 0}, {2, 0}}, jobs);
  EXPECT_LT(result.batches, 200U);
  EXPECT_NEAR(result.seconds, 20'000 * 1e-4 / 4, 1e-3);
}

TEST(Scheduler, TakesBackTheRestOfABatchThatEndedEarly) {
  Scheduler scheduler({{1, 0}});
  for (std::size_t id = 0; id < 100; ++id) {
    ASSERT_TRUE(scheduler.add({id, 1e-4}));
  }
  scheduler.finish(scheduler.next().value().id, 1, 1e-4);
  const Batch misjudged = scheduler.next().value();
  ASSERT_GT(misjudged.jobs.size(), 10U);
  scheduler.finish(misjudged.id, 2, 100);
  const Batch next = scheduler.next().value();
  EXPECT_EQ(next.jobs.size(), 1U);
  EXPECT_EQ(next.jobs.front().id, misjudged.jobs[2].id);
}

TEST(Scheduler, RefusesAJobThatNoRankCanHold) {
  Scheduler scheduler({{4, 1e9}, {1, 2e9}});
  EXPECT_FALSE(scheduler.add({0, 1, 1, 3e9}));
  EXPECT_TRUE(scheduler.is_idle());
  ASSERT_TRUE(scheduler.add({1, 1, 4, 1.5e9}));
  const Batch batch = scheduler.next().value();
  EXPECT_EQ(batch.rank, 1);
  EXPECT_EQ(batch.jobs.front().threads, 1);
}

}  // namespace
}  // namespace gridwalk
