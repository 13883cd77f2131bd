#pragma once

#include <cstdint>
#include <vector>

#include "kernels/core/features.hpp"

namespace gridwalk::trees {

/// The rows in compressed form, with as few cells as give the same splits as one-hot columns: the
/// column of a usual level marks the rows that lack it, and is left out if another one does that.
struct SparseRows {
  explicit SparseRows(const Features& features);

  struct Column {
    enum class Marks { number, level, other_levels };

    Marks marks;
    /// As a Tree counts them.
    std::uint32_t input;
    std::uint32_t level;
  };

  std::vector<Column> columns;
  std::vector<std::uint64_t> first_cell{0};
  std::vector<std::uint32_t> cell_columns;
  std::vector<float> cell_values;
};

}  // namespace gridwalk::trees
