#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <queue>
#include <set>
#include <tuple>
#include <unordered_map>
#include <vector>

namespace gridwalk {

/// A task, as far as scheduling goes.
struct Job {
  std::size_t id = 0;
  double cost = 0;
  int threads = 1;
  double memory_bytes = 0;
  int gpus = 0;
  /// Jobs of an earlier turn go first, whatever their cost.
  std::int64_t turn = 0;
};

struct Capacity {
  int cores = 1;
  double memory_bytes = 0;
  int gpus = 0;

  bool has_room_for(const Job& job) const {
    return cores >= job.threads && memory_bytes >= job.memory_bytes && gpus >= job.gpus;
  }
  auto operator<=>(const Capacity&) const = default;
};

/// Jobs that run one after another, on cores and memory that are theirs until the batch ends.
struct Batch {
  std::size_t id = 0;
  int rank = 0;
  Capacity held;
  std::vector<Job> jobs;
};

/// Decides what runs where. It has no clock, threads or messages, so tests can drive it.
///
/// The costliest job that fits on some rank goes first. Short jobs travel in batches, sized from
/// the seconds that a unit of cost has lately taken.
class Scheduler {
 public:
  /// A batch of short jobs is meant to take about this long.
  static constexpr double batch_seconds = 0.025;

  explicit Scheduler(std::vector<Capacity> ranks);

  /// False, and nothing is queued, if no rank has the memory and GPUs even when idle. A job that
  /// wants more threads than any such rank has cores gets the most that there are.
  [[nodiscard]] bool add(Job job);

  /// Call it until it gives nothing, after each `add` or `finish`.
  std::optional<Batch> next();

  /// The first `jobs_run` of the batch took `seconds`. The rest go back into the queue.
  void finish(std::size_t batch, std::size_t jobs_run, double seconds);

  bool is_idle() const { return waiting_ == 0 && running_.empty(); }

  /// The core-seconds of the batches that have ended, over those of all cores for so long.
  double share_busy(double seconds) const { return core_seconds_ / (seconds * total_cores_); }

 private:
  struct RunsLater {
    bool operator()(const Job& one, const Job& other) const {
      return std::tuple(one.turn, -one.cost, one.id) >
             std::tuple(other.turn, -other.cost, other.id);
    }
  };
  using Queue = std::priority_queue<Job, std::vector<Job>, RunsLater>;

  void enqueue(const Job& job);
  std::optional<int> rank_for(const Job& job) const;
  void fill(Batch& batch, Queue& queue);

  std::vector<Capacity> free_;
  std::set<Capacity> kinds_of_rank_;
  std::set<int> ranks_with_free_cores_;
  int total_cores_ = 0;
  /// By threads, GPUs and rough memory, so that finding a job that fits needs a look at each head
  /// only.
  std::map<std::tuple<int, int, int>, Queue> queues_;
  std::size_t waiting_ = 0;
  std::unordered_map<std::size_t, Batch> running_;
  std::size_t next_batch_ = 0;
  double core_seconds_ = 0;
  std::optional<double> seconds_per_cost_;
};

}  // namespace gridwalk
