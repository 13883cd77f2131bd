#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "kernels/core/features.hpp"
#include "kernels/neural/adam.hpp"
#include "kernels/neural/dense_layer.hpp"
#include "kernels/neural/row_sums.hpp"
#include "kernels/neural/tensor.hpp"
#include "kernels/neural/workers.hpp"

// The first layer's weights for one-hot inputs: a row for each level, block after block.
//
// They are used folded. The rows of all usual levels go into the bias, and a level's row becomes
// its difference from the usual one. That frees the usual level's own row, which then serves a
// value that training never met: minus the usual weights. So an entry costs one addition for each
// of its departures, once for all the rows of the batch that share it.

namespace gridwalk {

/// The categorical inputs of a batch.
class LevelBatch {
 public:
  void select(const Features& features, std::span<const std::uint32_t> rows);

  /// Adds the departures' share to `sums`, for some columns of the folded weights.
  void weigh(ConstFloatView folded, FloatView sums, Scratch& scratch) const;

  /// The gradient of the folded weights, with a column for each column of `slopes`.
  void backpropagate(ConstFloatView slopes, FloatView gradient, Workers& workers);

 private:
  /// Entries are numbered within the batch, across all blocks.
  RowLists entries_of_row_;
  RowLists levels_of_entry_;
  RowLists rows_of_entry_;
  RowLists entries_of_level_;
  /// For each entry of each block, its number in the batch. All are `absent` between calls.
  std::vector<std::uint32_t> numbers_;
  /// For each entry of the batch, its place in `numbers_`.
  std::vector<std::size_t> places_;
};

/// Trains the weights of the levels, and keeps their folded form up to date.
class LevelLayer {
 public:
  /// `tensor` is the number of `weights` in the `AdamState`.
  LevelLayer(std::span<const BlockLayout> layouts, const Tensor& weights, std::size_t tensor);

  /// Folds the weights as they are now.
  void fold(Workers& workers);
  /// `bias` with the usual levels' weights added.
  void fold_bias(const Tensor& bias, Tensor& folded_bias, Workers& workers) const;
  const Tensor& folded() const { return folded_; }
  Tensor take_folded() { return std::move(folded_); }

  /// Makes one step of Adam, and folds. `totals` is `sum_columns` of the slopes.
  void learn(LevelBatch& batch, const Signals& slopes, ConstFloatView totals, Adam& adam,
             Workers& workers);

 private:
  struct Variable {
    Stretch levels;
    std::size_t usual = 0;
  };

  void fold(const Variable& variable);

  const Tensor& weights_;
  std::size_t tensor_;
  std::vector<Variable> variables_;
  RowLists usual_levels_;
  Tensor folded_;
};

}  // namespace gridwalk
