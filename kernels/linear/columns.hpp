#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/features.hpp"
#include "kernels/core/matrix.hpp"
#include "kernels/linear/additive.hpp"
#include "kernels/linear/products.hpp"

namespace gridwalk::linear {

/// The unknowns of a penalised linear model: fillers, the intercept, numbers, then levels.
///
/// The one-hot columns of a variable add up to the intercept's, which only the penalty tells
/// apart; solvers crawl along such directions. So an unknown is a level's difference u from the
/// usual level, and the penalty is that of the best one-hot weights, u − mean(u). Where training
/// rows have the variable's unseen level, whose weight is 0, they are u − u[unseen].
struct Columns {
  static constexpr std::uint32_t intercept = Table::filler_columns;
  static constexpr std::uint32_t first_number = intercept + 1;

  /// The columns from `first` up to `end`. If the unseen level has one, it is the last.
  struct Variable {
    std::uint32_t first = 0;
    std::uint32_t end = 0;
    bool has_unseen = false;

    std::uint32_t levels() const { return end - first + (has_unseen ? 0 : 1); }
  };

  struct Block {
    std::uint32_t first_number = 0;
    /// A filler for the levels that have no column.
    std::vector<std::uint32_t> column_of_level;
  };

  /// Numbers are given their columns in the order of the blocks listed, which are all.
  Columns(const Features& features, std::span<const std::size_t> block_order);

  /// result = P × weights, where the sum of squared one-hot weights is weightsᵀ × P × weights.
  void apply_penalty(const Matrix<double>& weights, Matrix<double>& result) const;

  /// The model whose outputs are those of the weights times `basis`.
  AdditiveModel model(const Features& features, const Matrix<double>& weights,
                      const Matrix<double>& basis) const;

  std::vector<Block> blocks;
  std::vector<Variable> variables;
  std::uint32_t first_level = first_number;
  std::uint32_t count = 0;
};

}  // namespace gridwalk::linear
