#include "engine/runtime/scheduler.hpp"

#include <algorithm>
#include <cmath>

namespace gridwalk {
namespace {

/// No task takes less, whatever it says of its cost.
constexpr double least_cost = 1e-6;

}  // namespace

Scheduler::Scheduler(std::vector<Capacity> ranks) : free_(std::move(ranks)) {
  for (int rank = 0; Capacity& capacity : free_) {
    capacity.memory_bytes = std::floor(capacity.memory_bytes);
    kinds_of_rank_.insert(capacity);
    ranks_with_free_cores_.insert(rank++);
    total_cores_ += capacity.cores;
  }
}

bool Scheduler::add(Job job) {
  int most_cores = 0;
  for (const auto& [cores, memory_bytes, gpus] : kinds_of_rank_) {
    if (job.memory_bytes <= memory_bytes && job.gpus <= gpus) {
      most_cores = std::max(most_cores, cores);
    }
  }
  if (most_cores == 0) {
    return false;
  }
  job.threads = std::min(job.threads, most_cores);
  job.cost = std::max(least_cost, job.cost);
  // Whole bytes add and subtract exactly, so an idle rank gets all its memory back.
  job.memory_bytes = std::floor(job.memory_bytes);
  enqueue(job);
  return true;
}

void Scheduler::enqueue(const Job& job) {
  const int memory_class = static_cast<int>(2 * std::log2(1 + job.memory_bytes / 0x1p24));
  queues_[{job.threads, job.gpus, memory_class}].push(job);
  ++waiting_;
}

std::optional<int> Scheduler::rank_for(const Job& job) const {
  // The emptiest rank, so that a short queue spreads over all nodes and their memory buses.
  std::optional<int> best;
  for (const int rank : ranks_with_free_cores_) {
    const Capacity& room = free_[rank];
    if (room.has_room_for(job) && (!best || room.cores > free_[*best].cores)) {
      best = rank;
    }
  }
  return best;
}

std::optional<Batch> Scheduler::next() {
  Queue* chosen = nullptr;
  Batch batch{.id = next_batch_};
  for (auto& [needs, queue] : queues_) {
    if (queue.empty() || (chosen != nullptr && RunsLater()(queue.top(), chosen->top()))) {
      continue;
    }
    if (const std::optional<int> rank = rank_for(queue.top())) {
      chosen = &queue;
      batch.rank = *rank;
    }
  }
  if (chosen == nullptr) {
    return {};
  }
  fill(batch, *chosen);
  Capacity& room = free_[batch.rank];
  room.cores -= batch.held.cores;
  room.memory_bytes -= batch.held.memory_bytes;
  room.gpus -= batch.held.gpus;
  if (room.cores == 0) {
    ranks_with_free_cores_.erase(batch.rank);
  }
  return running_[next_batch_++] = std::move(batch);
}

void Scheduler::fill(Batch& batch, Queue& queue) {
  // Batches shrink with the queue, so that the cores finish together.
  const std::size_t most_jobs = waiting_ / (2 * static_cast<std::size_t>(total_cores_));
  double cost = 0;
  const auto may_join = [&](const Job& job) {
    return seconds_per_cost_ && (cost + job.cost) * *seconds_per_cost_ <= batch_seconds &&
           batch.jobs.size() < most_jobs && free_[batch.rank].has_room_for(job);
  };
  do {
    const Job& job = batch.jobs.emplace_back(queue.top());
    queue.pop();
    --waiting_;
    cost += job.cost;
    batch.held = {job.threads, std::max(batch.held.memory_bytes, job.memory_bytes), job.gpus};
  } while (!queue.empty() && may_join(queue.top()));
}

void Scheduler::finish(std::size_t batch, std::size_t jobs_run, double seconds) {
  const Batch ended = std::move(running_.extract(batch).mapped());
  free_[ended.rank].cores += ended.held.cores;
  free_[ended.rank].memory_bytes += ended.held.memory_bytes;
  free_[ended.rank].gpus += ended.held.gpus;
  ranks_with_free_cores_.insert(ended.rank);
  core_seconds_ += seconds * ended.held.cores;
  double cost = 0;
  for (std::size_t index = 0; index < ended.jobs.size(); ++index) {
    if (index < jobs_run) {
      cost += ended.jobs[index].cost;
    } else {
      enqueue(ended.jobs[index]);
    }
  }
  if (cost > 0) {
    // A geometric mean, since stated costs can be wrong by orders of magnitude either way.
    const double latest = std::max(seconds, least_cost) / cost;
    seconds_per_cost_ = std::sqrt(latest * seconds_per_cost_.value_or(latest));
  }
}

}  // namespace gridwalk
