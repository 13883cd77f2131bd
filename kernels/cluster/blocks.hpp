#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "kernels/core/parallel.hpp"

namespace gridwalk {

/// A range cut into runs of a fixed length. Sums taken for each run and then added in order do
/// not depend on the number of threads.
struct Blocks {
  std::size_t total;
  std::size_t length;

  /// At most 256 runs, each of which is worth handing to a thread.
  static Blocks of_rows(std::size_t rows, std::size_t columns) {
    const std::size_t least = std::max(rows / 256, 65536 / columns);
    return {rows, (least / 64 + 1) * 64};
  }

  std::size_t count() const { return (total + length - 1) / length; }

  template <class T>
  std::span<T> part(std::size_t block, std::span<T> items) const {
    return items.subspan(block * length, std::min(length, total - block * length));
  }

  /// Calls body(block, begin, end) for each run.
  void for_each(int threads, const auto& body) const {
    parallel_for(count(), threads, [&](std::size_t block) {
      body(block, block * length, std::min(total, (block + 1) * length));
    });
  }
};

}  // namespace gridwalk
