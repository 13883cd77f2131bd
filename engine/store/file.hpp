#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace gridwalk {

/// An open file whose every failure throws a std::system_error that names it.
class File {
 public:
  /// `flags` are those of open(2).
  File(std::filesystem::path path, int flags);
  ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  void write(std::string_view bytes);
  void sync();
  std::size_t size() const;
  std::string read_all();

 private:
  [[noreturn]] void fail(const char* action) const;

  std::filesystem::path path_;
  int descriptor_;
};

std::string read_whole_file(const std::filesystem::path& path);

/// Makes the folder's list of files survive a power cut.
void sync_folder(const std::filesystem::path& folder);

/// Puts a finished file in the place of another, so that a crash leaves one of the two, whole.
void replace_file(const std::filesystem::path& finished, const std::filesystem::path& target);

}  // namespace gridwalk
