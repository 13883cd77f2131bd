#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>

#include "engine/study/setting.hpp"
#include "engine/study/stopwatch.hpp"

namespace gridwalk::command {

struct Launch {
  Texts arguments;
  std::filesystem::path folder;
  /// NAME=VALUE, and all that the program gets.
  Texts environment;
};

struct Finished {
  /// The last line of stdout that is not blank.
  std::string last_line;
  /// The end of stderr.
  std::string errors;
  Timing time;
};

/// Runs a program to its end, with default signals, no input and no other open files.
///
/// However that goes, and even if this process is killed, the program's whole process group is
/// ended. Throws a std::runtime_error with the exit status and the end of stderr if the program
/// fails or floods its output. On request it throws that end alone, or Stopped if there is none.
Finished run_process(const Launch& launch, const std::stop_token& stop);

}  // namespace gridwalk::command
