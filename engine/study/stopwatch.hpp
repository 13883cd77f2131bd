#pragma once

namespace gridwalk {

struct Timing {
  double wall_seconds = 0;
  double cpu_seconds = 0;
};

/// Seconds on a clock that never jumps.
double steady_seconds();

/// Times the calling thread and its OpenMP team, but not the tasks that run beside them.
class Stopwatch {
 public:
  explicit Stopwatch(int threads) : threads_(threads), start_(now()) {}

  /// The time since the start, or since the last lap.
  Timing lap();

 private:
  Timing now() const;

  int threads_;
  Timing start_;
};

}  // namespace gridwalk
