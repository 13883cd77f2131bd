#include "experiments/toolkit/input/dictionary.hpp"

#include <algorithm>

namespace gridwalk {

std::uint32_t Dictionary::look_up(std::string_view name) {
  auto entry = codes_.find(absl::string_view(name.data(), name.size()));
  if (entry == codes_.end()) {
    entry = codes_.emplace(std::string(name), names_.size()).first;
    names_.emplace_back(name);
  }
  last_ = entry->second;
  return last_;
}

std::vector<std::uint32_t> Dictionary::merge(const Dictionary& other) {
  std::vector<std::uint32_t> codes(other.size());
  std::ranges::transform(other.names_, codes.begin(), [&](const auto& name) { return code(name); });
  return codes;
}

std::vector<std::uint32_t> Dictionary::sort() {
  std::ranges::sort(names_);
  std::vector<std::uint32_t> renumbered(size());
  for (std::uint32_t position = 0; position < size(); ++position) {
    std::uint32_t& old_code = codes_[names_[position]];
    renumbered[old_code] = position;
    old_code = position;
  }
  return renumbered;
}

}  // namespace gridwalk
