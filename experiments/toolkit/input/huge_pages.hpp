#pragma once

#include <cstddef>
#include <cstdint>

#include <sys/mman.h>

namespace gridwalk {

/// Makes room in a vector or string, and asks for huge pages: touching small ones for the first
/// time costs as much as parsing what goes into them.
void reserve_huge(auto& values, std::size_t count) {
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  values.reserve(count);
  auto* const start = reinterpret_cast<char*>(values.data());
  const std::size_t bytes = count * sizeof(*values.data());
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(start) % huge_page;
  if (bytes >= lead + huge_page) {
    madvise(start + lead, (bytes - lead) / huge_page * huge_page, MADV_HUGEPAGE);
  }
}

void resize_huge(auto& values, std::size_t count) {
  reserve_huge(values, count);
  values.resize(count);
}

}  // namespace gridwalk
