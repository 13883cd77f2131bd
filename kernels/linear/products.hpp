#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/matrix.hpp"

namespace gridwalk::linear {

/// A matrix of ones and numbers, laid out for products with a few outputs.
///
/// Weights are columns × outputs, so that one register holds the outputs of a column. Scores are
/// outputs × padded entries, so that losses and numbers are vectorised along the entries. The
/// count of outputs is 1, 2 or a multiple of 4.
struct Table {
  static constexpr std::size_t tile = 128;
  /// An entry's ones are filled up to a multiple of this with the first columns, which weigh 0.
  static constexpr std::uint32_t filler_columns = 4;

  /// The columns that are 1 in each entry.
  std::vector<std::uint32_t> ones;
  std::vector<std::size_t> first_one{0};
  std::size_t first_number_column = 0;
  std::size_t number_columns = 0;
  /// Tile by tile, and within a tile column by column.
  std::vector<float> numbers;

  static std::size_t padded(std::size_t entries) { return (entries + tile - 1) / tile * tile; }
  std::size_t entries() const { return first_one.size() - 1; }
  std::span<const std::uint32_t> ones_of(std::size_t entry) const {
    return {ones.data() + first_one[entry], ones.data() + first_one[entry + 1]};
  }
  std::size_t number_index(std::size_t entry, std::size_t number) const {
    return (entry / tile * number_columns + number) * tile + entry % tile;
  }
};

/// scores += (table × weights)ᵀ
void add_product(const Table& table, const Matrix<double>& weights, Matrix<double>& scores);

/// sums += (slopes × table)ᵀ
void add_transposed_product(const Table& table, const Matrix<double>& slopes, Matrix<double>& sums);

double dot(std::span<const double> left, std::span<const double> right);

/// result = start + factor × step; `result` may be either of them.
void add_scaled(std::span<const double> start, double factor, std::span<const double> step,
                std::span<double> result);

}  // namespace gridwalk::linear
