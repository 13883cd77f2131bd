#include "engine/study/stopwatch.hpp"

#include <ctime>
#include <utility>

namespace gridwalk {
namespace {

double read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

}  // namespace

double steady_seconds() {
  return read_clock(CLOCK_MONOTONIC);
}

Timing Stopwatch::now() const {
  double cpu_seconds = 0;
#pragma omp parallel num_threads(threads_) reduction(+ : cpu_seconds)
  cpu_seconds += read_clock(CLOCK_THREAD_CPUTIME_ID);
  return {.wall_seconds = steady_seconds(), .cpu_seconds = cpu_seconds};
}

Timing Stopwatch::lap() {
  const Timing from = std::exchange(start_, now());
  return {.wall_seconds = start_.wall_seconds - from.wall_seconds,
          .cpu_seconds = start_.cpu_seconds - from.cpu_seconds};
}

}  // namespace gridwalk
