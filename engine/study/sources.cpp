#include "engine/study/sources.hpp"

#include <algorithm>

#include "engine/study/hash.hpp"

namespace gridwalk {

void Sources::add(const std::filesystem::path& path, std::string_view content) {
  Source source{.name = path.filename(), .hash = stable_hash(content), .bytes = content.size()};
  const std::scoped_lock lock(mutex_);
  files_[path] = std::move(source);
}

std::vector<Source> Sources::sorted() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Source> sources;
  sources.reserve(files_.size());
  for (const auto& [path, source] : files_) {
    sources.push_back(source);
  }
  std::ranges::sort(sources);
  return sources;
}

}  // namespace gridwalk
