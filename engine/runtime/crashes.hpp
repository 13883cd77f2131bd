#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "engine/study/trial.hpp"

namespace gridwalk {

/// While it lives, a fault or an abort on a thread that runs a task is noted in the journal's
/// folder before the process dies. A kill from outside blames no task.
class CrashHandler {
 public:
  explicit CrashHandler(const std::filesystem::path& folder);
  ~CrashHandler();
  CrashHandler(const CrashHandler&) = delete;
  CrashHandler& operator=(const CrashHandler&) = delete;
};

/// While it lives, a crash of this thread or of its OpenMP team is the task's.
class Blame {
 public:
  explicit Blame(const Task& task);
  ~Blame();
  Blame(const Blame&) = delete;
  Blame& operator=(const Blame&) = delete;

 private:
  int threads_;
};

/// The crashes that earlier starts noted.
class Crashes {
 public:
  explicit Crashes(const std::filesystem::path& folder);

  std::size_t size() const { return count_; }

  /// Why the task is not to run again, or empty.
  std::string verdict(std::uint64_t trial_key, int fold) const;

 private:
  /// By trial and fold.
  std::map<std::pair<std::uint64_t, int>, std::vector<int>> signals_;
  std::size_t count_ = 0;
};

}  // namespace gridwalk
