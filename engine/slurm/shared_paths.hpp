#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "engine/study/setting.hpp"

namespace gridwalk {

/// Throws InputError if the path is in a folder that each node has its own of, such as /tmp.
/// False if it is on a local disk, which other nodes see only if this machine serves it to them.
/// A path in one of the site's `shared_folders` always passes.
bool check_shared(const std::filesystem::path& path, std::string_view what, const Options& site);

}  // namespace gridwalk
