#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/features.hpp"
#include "kernels/core/matrix.hpp"
#include "kernels/linear/columns.hpp"
#include "kernels/linear/products.hpp"

namespace gridwalk::linear {

/// The design matrix of a linear model. Its rows are patterns: where the blocks have few entries,
/// the training rows that agree in all of them are one pattern.
class Design {
 public:
  /// A block whose entries serve many patterns has a table of its own. The others are joined in
  /// one table with an entry for each pattern, which has no `entry_of_pattern`.
  struct Part {
    Table table;
    std::vector<std::uint32_t> entry_of_pattern;

    std::size_t entry(std::size_t pattern) const {
      return entry_of_pattern.empty() ? pattern : entry_of_pattern[pattern];
    }
  };

  Design(const Features& features, std::size_t outputs);

  std::size_t outputs() const { return outputs_; }
  std::size_t patterns() const { return patterns_.first_row.size(); }
  std::size_t pattern_of(std::size_t row) const { return patterns_.of_row[row]; }
  const Columns& columns() const { return columns_; }
  std::span<const Part> parts() const { return parts_; }

  /// Zeros in the padded shapes that the products take: columns × outputs, outputs × patterns.
  Matrix<double> zero_weights(std::size_t outputs) const;
  Matrix<double> zero_scores(std::size_t outputs) const;

  /// scores = (design × weights)ᵀ
  void multiply(const Matrix<double>& weights, Matrix<double>& scores) const;
  /// sums = (slopes × design)ᵀ, where the padding of `slopes` is 0.
  void multiply_transposed(const Matrix<double>& slopes, Matrix<double>& sums) const;

  /// Rough processor cycles for one step of a solver, counted so that fits repeat exactly.
  double step_cost() const;

 private:
  struct Patterns {
    std::vector<std::uint32_t> of_row;
    std::vector<std::uint32_t> first_row;
  };

  static Patterns find_patterns(const Features& features);

  std::size_t outputs_;
  Patterns patterns_;
  Columns columns_;
  std::vector<Part> parts_;
};

}  // namespace gridwalk::linear
