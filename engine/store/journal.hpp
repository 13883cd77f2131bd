#pragma once

#include <chrono>
#include <exception>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "engine/store/file.hpp"

namespace gridwalk {

/// The folder beside a result file that holds its journal while the run is unfinished.
std::filesystem::path journal_folder(const std::filesystem::path& result);

/// The segments of a journal, oldest first. None if there is no such folder.
std::vector<std::filesystem::path> journal_segments(const std::filesystem::path& folder);

/// Whether a segment's owner has neither left nor fallen silent, going by the time of its last
/// write.
bool seems_alive(const std::filesystem::path& segment, std::string_view frames);

/// The right to write a result, and the log of the work towards it.
///
/// Each start appends to a new numbered segment of its own, so no two writers share a file and no
/// file locks are needed. A thread adds heartbeats and syncs by time, so the number of syncs does
/// not grow with the number of tasks.
class Journal {
 public:
  /// Throws InputError if the last segment's owner still lives, or the folder cannot be written.
  explicit Journal(std::filesystem::path folder,
                   std::chrono::milliseconds heartbeat = std::chrono::seconds(2));
  ~Journal();

  const std::filesystem::path& folder() const { return folder_; }

  /// Kept in memory until the next flush.
  void append(std::string_view record);

  /// After this the records survive the death of the process. It also throws whatever went wrong
  /// in the background, such as a failed sync or another job taking over.
  void flush();

  /// Throws if another job has taken over.
  void check_ownership() const;

  /// Deletes all segments and whatever lies beside them, once the result file is finished.
  void discard();

 private:
  void claim();
  /// And the folder, if nothing else is in it.
  void remove_segment();
  void beat(const std::stop_token& stop);

  std::filesystem::path folder_;
  std::chrono::milliseconds heartbeat_;
  std::filesystem::path segment_;
  std::optional<File> file_;
  std::string unwritten_;
  bool has_records_ = false;
  std::mutex mutex_;  // Guards writes to the file, and the failure.
  std::exception_ptr failure_;
  std::jthread heart_;
};

}  // namespace gridwalk
