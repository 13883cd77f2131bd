#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include <gmock/gmock.h>
#include <unistd.h>

#include "engine/study/error.hpp"

namespace gridwalk {

/// A folder for one test's input, removed with it.
class InputFolder {
 public:
  InputFolder() { std::filesystem::create_directories(path_); }
  ~InputFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  InputFolder(const InputFolder&) = delete;
  InputFolder& operator=(const InputFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

  std::filesystem::path write(const std::filesystem::path& name, std::string_view content) const {
    std::filesystem::create_directories((path_ / name).parent_path());
    std::ofstream(path_ / name, std::ios::binary) << content;
    return path_ / name;
  }

 private:
  static inline int made = 0;
  std::filesystem::path path_ =
      std::filesystem::path(testing::TempDir()) /
      ("gridwalk-input-" + std::to_string(getpid()) + "-" + std::to_string(++made));
};

/// The message of the InputError that `work` throws, or "no error".
std::string input_error_of(const auto& work) {
  try {
    work();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace gridwalk
