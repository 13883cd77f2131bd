#pragma once

#include <cstdint>
#include <string_view>

namespace gridwalk {

/// XXH3, which is the same on every machine and in every release.
std::uint64_t stable_hash(std::string_view bytes, std::uint64_t seed = 0);

}  // namespace gridwalk
