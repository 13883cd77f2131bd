#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/neural/tensor.hpp"

namespace gridwalk {

/// Lists of row numbers: a matrix of zeros and ones, by the places of its ones.
struct RowLists {
  std::vector<std::uint32_t> members;
  std::vector<std::size_t> first{0};

  std::size_t size() const { return first.size() - 1; }
  std::span<const std::uint32_t> operator[](std::size_t list) const {
    return {members.data() + first[list], members.data() + first[list + 1]};
  }

  /// Makes a list of the members added since the last one.
  void close_list() { first.push_back(members.size()); }
  void clear() {
    members.clear();
    first.resize(1);
  }
};

/// For each of `rows` rows, the lists that hold it.
void transpose(const RowLists& lists, std::size_t rows, RowLists& holders);

enum class Sum { replaces, adds };

/// Row i of `result` gets the sum of the rows of `source` in list i.
void sum_rows(const RowLists& lists, ConstFloatView source, FloatView result, Sum sum);

/// result = Σ scales[i] × row rows[i] of `source`.
void sum_scaled_rows(std::span<const std::uint32_t> rows, const float* scales,
                     ConstFloatView source, float* result);

/// Row 0 of `sums` gets the sum of each column, and row 1 the sum of its magnitudes.
void sum_columns(ConstFloatView source, FloatView sums);

}  // namespace gridwalk
