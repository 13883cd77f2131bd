#pragma once

#include <vector>

#include "kernels/core/features.hpp"
#include "kernels/core/matrix.hpp"

namespace gridwalk {

/// Scores that are a sum over the inputs. Each matrix has one column for each output.
struct AdditiveModel {
  struct Block {
    /// What each level adds when it replaces the usual one, the unseen levels included.
    Matrix<double> departures;
    /// The weight of each number. It has no rows in a model that does not weigh them.
    Matrix<double> numbers;

    bool operator==(const Block&) const = default;
  };

  /// The scores of a row with the usual levels, whose numbers are 0.
  std::vector<double> base;
  std::vector<Block> blocks;

  /// Appends a block, from a row of weights for each level and then, if wanted, for each number.
  void add_block(const BlockLayout& layout, const Matrix<double>& weights);

  bool operator==(const AdditiveModel&) const = default;
};

/// Rows × outputs. Throws std::invalid_argument if the features have another shape than the model.
Matrix<double> additive_scores(const AdditiveModel& model, const Features& features);

}  // namespace gridwalk
