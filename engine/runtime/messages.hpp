#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "engine/store/records.hpp"

namespace gridwalk {

/// From the coordinator to a rank: a batch to run or, with no tasks, the order to halt.
struct Assignment {
  std::size_t batch = 0;
  std::vector<Task> tasks;
};

struct BatchEnd {
  std::size_t batch = 0;
  std::size_t tasks_run = 0;
  double seconds = 0;
};

/// From a rank to the coordinator: what has happened since its last report.
struct Report {
  std::vector<TaskRecord> tasks;
  std::vector<BatchEnd> batches;
  /// Checkpoints of those tasks, to remove once their results are in the journal.
  Texts spent_checkpoints;
  /// The rank had a stop signal.
  bool wants_stop = false;
  /// The rank has halted, and sends no more.
  bool is_last = false;

  bool has_news() const { return !tasks.empty() || !batches.empty() || wants_stop; }
};

/// For an Assignment, a Report or a vector of Trials.
template <class Message>
std::string encode(const Message& message);

template <class Message>
Message decode(std::string_view bytes);

}  // namespace gridwalk
