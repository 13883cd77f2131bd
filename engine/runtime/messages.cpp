#include "engine/runtime/messages.hpp"

#include "engine/store/archive.hpp"

namespace gridwalk {

void serialize(auto& archive, Task& task) {
  archive(task.trial, task.fold, task.seed, task.threads, task.for_predictions);
}

void serialize(auto& archive, Assignment& assignment) {
  archive(assignment.batch, assignment.tasks);
}

void serialize(auto& archive, BatchEnd& end) {
  archive(end.batch, end.tasks_run, end.seconds);
}

void serialize(auto& archive, Report& report) {
  archive(report.tasks, report.batches, report.spent_checkpoints, report.wants_stop,
          report.is_last);
}

template <class Message>
std::string encode(const Message& message) {
  return pack(message);
}

template <class Message>
Message decode(std::string_view bytes) {
  Message message;
  unpack(bytes, message);
  return message;
}

template std::string encode(const Assignment&);
template std::string encode(const Report&);
template std::string encode(const std::vector<Trial>&);
template Assignment decode(std::string_view);
template Report decode(std::string_view);
template std::vector<Trial> decode(std::string_view);

}  // namespace gridwalk
