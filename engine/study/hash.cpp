#include "engine/study/hash.hpp"

#include <xxhash.h>

namespace gridwalk {

std::uint64_t stable_hash(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace gridwalk
