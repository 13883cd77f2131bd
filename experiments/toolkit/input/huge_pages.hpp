#pragma once

#include <cstddef>
#include <cstdint>

#include <sys/mman.h>

namespace gridwalk {

/// Makes room in a vector or string that is about to be filled. Touching pages one by one for the
/// first time costs as much as parsing what goes into them, so it asks for huge ones or, where none
/// fits, for all at once. Both are only hints.
void reserve_huge(auto& values, std::size_t count) {
  values.reserve(count);
  auto* const start = reinterpret_cast<char*>(values.data());
  const std::size_t bytes = count * sizeof(*values.data());
  const auto advise = [&](std::size_t page, int advice) {
    const std::size_t lead = -reinterpret_cast<std::uintptr_t>(start) % page;
    const bool fits = bytes >= lead + page;
    if (fits) {
      madvise(start + lead, (bytes - lead) / page * page, advice);
    }
    return fits;
  };
  constexpr int populate_write = 23;  // Linux 5.14 has it, but older C libraries lack its name
  if (!advise(std::size_t{2} << 20U, MADV_HUGEPAGE)) {
    advise(std::size_t{64} << 10U, populate_write);
  }
}

void resize_huge(auto& values, std::size_t count) {
  reserve_huge(values, count);
  values.resize(count);
}

}  // namespace gridwalk
