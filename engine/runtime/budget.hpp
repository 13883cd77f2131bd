#pragma once

#include <cmath>
#include <string>

#include "engine/store/records.hpp"
#include "engine/study/spec.hpp"

namespace gridwalk {

/// What a search may spend. Limits that the spec does not set are infinite.
class Budget {
 public:
  /// Wall time counts from `start`, on the steady clock.
  Budget(const Spec& spec, double start)
      : core_seconds_(3600 * limit(spec, "core_hours")),
        wall_seconds_(limit(spec, "wall_time")),
        task_seconds_(limit(spec, "task_time")),
        start_(start) {}

  /// Core-hours count over all starts of a run.
  void charge(const TaskRecord& task) { spent_ += task.seconds * task.placement.threads; }

  /// The key that allows no new trial, or empty. The last tenth of the wall time is left for the
  /// trials under way, and for scoring the winner.
  std::string exhausted() const {
    if (spent_ >= core_seconds_) {
      return "budget.core_hours";
    }
    return elapsed() >= 0.9 * wall_seconds_ ? "budget.wall_time" : "";
  }

  bool is_past_deadline() const { return elapsed() >= wall_seconds_; }
  double task_seconds() const { return task_seconds_; }

 private:
  static double limit(const Spec& spec, std::string_view key) {
    return spec.budget.has(key) ? spec.budget.real(key) : HUGE_VAL;
  }
  double elapsed() const { return steady_seconds() - start_; }

  double core_seconds_;
  double wall_seconds_;
  double task_seconds_;
  double start_;
  double spent_ = 0;
};

}  // namespace gridwalk
