#pragma once

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <map>
#include <stdexcept>
#include <vector>

#include "engine/runtime/scheduler.hpp"
#include "engine/study/stopwatch.hpp"

namespace gridwalk {

/// Where simulated jobs come from, and where they go.
struct JobSource {
  std::function<std::vector<Job>()> take_ready;
  /// Gives the seconds that the job will take.
  std::function<double(const Job&)> start;
  std::function<void(const Job&)> finish = [](const Job& /*job*/) {};
};

struct SimulatedRun {
  double seconds = 0;
  double core_seconds = 0;
  double longest_task = 0;
  double coordinator_seconds = 0;
};

/// A cost that bench/peers/scale_suite.py measured between two real ranks, or 0.
inline double measured_cost(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::strtod(text, nullptr) : 0;
}

/// Drives the real scheduler on a simulated clock. The coordinator does one thing at a time, for as
/// long as that really takes here, and each batch also pays the measured costs of its messages.
inline SimulatedRun simulate(const std::vector<Capacity>& ranks, const JobSource& source) {
  const double delay = measured_cost("GRIDWALK_MESSAGE_DELAY");
  const double message_work = measured_cost("GRIDWALK_MESSAGE_WORK");
  Scheduler scheduler(ranks);
  std::multimap<double, std::pair<Batch, double>> running;
  SimulatedRun run;
  double last_look = steady_seconds();
  const auto work = [&](double more) {
    const double earlier = std::exchange(last_look, steady_seconds());
    run.seconds += last_look - earlier + more;
    run.coordinator_seconds += last_look - earlier + more;
  };
  while (true) {
    for (const Job& job : source.take_ready()) {
      if (!scheduler.add(job)) {
        throw std::runtime_error("a job fits no simulated rank");
      }
    }
    while (const std::optional<Batch> batch = scheduler.next()) {
      double seconds = 0;
      for (const Job& job : batch->jobs) {
        const double own = source.start(job);
        seconds += own;
        run.longest_task = std::max(run.longest_task, own);
      }
      work(message_work);
      run.core_seconds += seconds * batch->held.cores;
      running.emplace(run.seconds + delay + seconds, std::pair(*batch, seconds));
    }
    if (running.empty()) {
      return run;
    }
    const auto first = running.extract(running.begin());
    const auto& [batch, seconds] = first.mapped();
    run.seconds = std::max(run.seconds, first.key());
    scheduler.finish(batch.id, batch.jobs.size(), seconds);
    std::ranges::for_each(batch.jobs, source.finish);
    work(0);
  }
}

}  // namespace gridwalk
