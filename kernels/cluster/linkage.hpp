#pragma once

#include <cstdint>
#include <vector>

#include "kernels/cluster/rows.hpp"

namespace gridwalk {

/// One row of a linkage matrix in SciPy's convention: the n rows are clusters 0 to n - 1, and
/// merge i makes cluster n + i.
struct Merge {
  std::uint32_t left;  ///< the lower number
  std::uint32_t right;
  double height;
  std::uint32_t size;

  bool operator==(const Merge&) const = default;
};

/// The n - 1 merges of a tree, lowest first.
using Linkage = std::vector<Merge>;

/// Undoes the last k - 1 merges, which leaves exactly k clusters even where heights tie. They are
/// numbered in the order of their first rows.
Labels cut(const Linkage& linkage, std::size_t k);

/// The cut, measured and with stable numbers.
Partition cut(const Linkage& linkage, std::size_t k, const Matrix<double>& rows, int threads = 1);

}  // namespace gridwalk
