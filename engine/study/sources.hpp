#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace gridwalk {

/// A file that a study read. Its folder is left out, so that data may move between runs.
struct Source {
  std::string name;
  std::uint64_t hash = 0;
  std::uint64_t bytes = 0;

  auto operator<=>(const Source&) const = default;
};

/// Notes every file that a study reads, so that a run never resumes on other data.
class Sources {
 public:
  /// Safe to call from several threads.
  void add(const std::filesystem::path& path, std::string_view content);

  std::vector<Source> sorted() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::filesystem::path, Source> files_;
};

}  // namespace gridwalk
