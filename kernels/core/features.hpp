#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/matrix.hpp"

namespace gridwalk {

/// The columns of one block of inputs, fixed by the training rows: first a one-hot column for
/// each level of each categorical variable, then the numbers.
struct BlockLayout {
  /// Variable v owns the levels from first_level[v] up to first_level[v + 1], at least one.
  std::vector<std::uint32_t> first_level{0};
  /// The commonest level of each variable.
  std::vector<std::uint32_t> usual_level;
  std::size_t numbers = 0;

  std::size_t variables() const { return usual_level.size(); }
  std::size_t levels() const { return first_level.back(); }
  std::size_t width() const { return levels() + numbers; }

  /// Stands for a value of the variable that training never met: none of its columns is set.
  std::uint32_t unseen_level(std::size_t variable) const { return first_level.back() + variable; }
  /// The variable of each level, the unseen ones included.
  std::vector<std::uint32_t> variable_of_level() const;

  bool operator==(const BlockLayout&) const = default;
};

/// Inputs that vary together. Rows with the same values share one entry, as the 24 hours of a day
/// share its history, so a kernel does the work of an entry once.
struct FeatureBlock {
  BlockLayout layout;
  std::vector<std::uint32_t> entry_of_row;
  /// An entry lists only the levels that are not the usual ones, in the order of their variables.
  std::vector<std::uint32_t> departures;
  std::vector<std::size_t> first_departure{0};
  /// One row for each entry: finite, and standardised on the training rows.
  Matrix<float> numbers;

  std::size_t entries() const { return first_departure.size() - 1; }
  std::span<const std::uint32_t> departures_of(std::size_t entry) const {
    return {departures.data() + first_departure[entry],
            departures.data() + first_departure[entry + 1]};
  }

  bool operator==(const FeatureBlock&) const = default;
};

/// Encoded inputs. A row is its entries in all the blocks, side by side.
struct Features {
  std::size_t rows = 0;
  std::vector<FeatureBlock> blocks;

  std::size_t width() const;

  bool operator==(const Features&) const = default;
};

/// What a model learns to predict: a class for each row, or a number where `classes` is 0.
struct Targets {
  /// At least two where not 0, and each has a row.
  std::size_t classes = 0;
  std::vector<std::int32_t> labels;
  std::vector<double> values;
  /// One for each row, or empty where all rows count once.
  std::vector<double> weights;

  double weight(std::size_t row) const { return weights.empty() ? 1 : weights[row]; }
};

}  // namespace gridwalk
