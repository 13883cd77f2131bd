#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>

namespace gridwalk {

/// Numbers names from 0, in the order in which they first come.
class Dictionary {
 public:
  std::uint32_t code(std::string_view name) {
    // Files mostly repeat the name of the row above.
    return last_ < names_.size() && names_[last_] == name ? last_ : look_up(name);
  }

  const std::vector<std::string>& names() const { return names_; }
  std::size_t size() const { return names_.size(); }

  /// Adds all of `other`, and gives the code here for each code there.
  std::vector<std::uint32_t> merge(const Dictionary& other);

  /// Renumbers the names in sorted order, so that codes do not depend on the order of the rows.
  /// Gives the new code for each old one.
  std::vector<std::uint32_t> sort();

 private:
  std::uint32_t look_up(std::string_view name);

  absl::flat_hash_map<std::string, std::uint32_t> codes_;
  std::vector<std::string> names_;
  std::uint32_t last_ = 0;
};

}  // namespace gridwalk
