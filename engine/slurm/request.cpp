#include "engine/slurm/request.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "engine/report/console.hpp"
#include "engine/runtime/allocation.hpp"
#include "engine/study/error.hpp"

namespace gridwalk {
namespace {

/// More cores would save less time than a larger job waits in the queue.
constexpr double shortest_useful_job = 600;
/// For the program, MPI's buffers and the result tables.
constexpr double spare_bytes = 0x1p30;
/// A rank holds back a tenth of its memory, and estimates fall short.
constexpr double memory_margin = 1.25;

double bytes_for(const Demand& demand, int tasks) {
  return memory_margin * (demand.data_bytes + tasks * demand.task_bytes);
}

void choose_cores(JobRequest& job, const Demand& demand, const Supply& supply,
                  const Wishes& wishes) {
  const double filled = std::max<std::int64_t>(1, demand.cores_filled);
  // No number of cores ends the sweep before its longest task.
  const double span = std::max(demand.longest_task_seconds, shortest_useful_job);
  const double useful = std::max<double>(demand.widest_task, std::ceil(demand.core_seconds / span));
  const double cores =
      std::min(filled, wishes.nodes ? 1.0 * *wishes.nodes * supply.cores_per_node : useful);
  const double widest =
      std::min<double>({1.0 * demand.widest_task, 1.0 * supply.cores_per_node, cores});
  const double wanted_nodes = wishes.nodes.value_or(
      std::min<double>(supply.most_nodes, std::ceil(cores / supply.cores_per_node)));
  job.nodes = static_cast<int>(std::min(wanted_nodes, std::floor(cores / widest)));
  job.cores_per_node = static_cast<int>(std::min<double>(supply.cores_per_node, cores / job.nodes));
}

}  // namespace

JobRequest size_request(const Demand& demand, const Supply& supply, const Wishes& wishes) {
  if (bytes_for(demand, 1) > supply.bytes_per_node) {
    throw InputError(fmt::format("the data and the largest task need about {}, and a node has {}",
                                 format_bytes(bytes_for(demand, 1)),
                                 format_bytes(supply.bytes_per_node)));
  }
  JobRequest job{.gpus_per_node = demand.task_gpus};
  choose_cores(job, demand, supply, wishes);
  const double bytes =
      std::min(supply.bytes_per_node, spare_bytes + bytes_for(demand, job.cores_per_node));
  job.mebibytes_per_node = static_cast<std::int64_t>(bytes / 0x1p20);

  const double cores = 1.0 * job.nodes * job.cores_per_node;
  const double starting = demand.loading_seconds + demand.shared_core_seconds / cores;
  job.expected_seconds =
      demand.loading_seconds + std::max(demand.core_seconds / cores, demand.longest_task_seconds);
  const double ample = std::max(shortest_useful_job, 1.25 * job.expected_seconds + 2 * starting);
  const double seconds = wishes.seconds.value_or(std::min(ample, supply.most_seconds));
  if (seconds > supply.most_seconds || std::isinf(seconds)) {
    throw InputError(std::isinf(seconds)
                         ? "--time must be a limit"
                         : fmt::format("--time is {}, and a job may have at most {}",
                                       format_duration(seconds),
                                       format_duration(supply.most_seconds)));
  }
  // Slurm rounds a limit up to whole minutes.
  job.minutes = static_cast<std::int64_t>(std::ceil(seconds / 60));
  const double limit = 60.0 * job.minutes;
  if (limit - saving_seconds(limit) < 2 * starting) {
    throw InputError(fmt::format(
        "a job of {} would make no progress: each start takes about {} before its first task, and "
        "the last {} are for saving. Give a longer --time",
        format_duration(limit), format_duration(starting), format_duration(saving_seconds(limit))));
  }
  return job;
}

}  // namespace gridwalk
