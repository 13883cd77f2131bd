#pragma once

#include <cstdint>
#include <optional>

namespace gridwalk {

/// What a sweep needs, at the slow end of its estimate.
struct Demand {
  double core_seconds = 0;
  double longest_task_seconds = 0;
  /// Loading, and the work that tasks share: each start of the job pays for both again.
  double loading_seconds = 0;
  double shared_core_seconds = 0;
  std::int64_t cores_filled = 1;
  int widest_task = 1;
  double data_bytes = 0;
  double task_bytes = 0;
  int task_gpus = 0;
};

/// What a job can have.
struct Supply {
  int cores_per_node = 1;
  double bytes_per_node = 0;
  int most_nodes = 1;
  double most_seconds = 0;
};

/// What the user asked for.
struct Wishes {
  std::optional<int> nodes;
  std::optional<double> seconds;
};

/// What to ask Slurm for. Each node runs one rank.
struct JobRequest {
  int nodes = 1;
  int cores_per_node = 1;
  std::int64_t mebibytes_per_node = 0;
  int gpus_per_node = 0;
  std::int64_t minutes = 0;
  /// How long the sweep takes on these cores, if it is never stopped.
  double expected_seconds = 0;
};

/// Never more cores than the sweep can fill. Throws InputError if no job could make progress.
JobRequest size_request(const Demand& demand, const Supply& supply, const Wishes& wishes);

}  // namespace gridwalk
