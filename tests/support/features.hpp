#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "kernels/core/features.hpp"
#include "kernels/core/random.hpp"

namespace gridwalk::testing {

struct BlockShape {
  std::size_t entries = 0;            ///< 0 gives each row its own.
  std::vector<std::uint32_t> levels;  ///< Of each categorical variable.
  std::size_t numbers = 0;
  double departure_rate = 0.5;
  double unseen_rate = 0;
};

/// The layout depends on the shape alone, so two calls give training and test rows.
inline FeatureBlock random_block(std::size_t rows, const BlockShape& shape, Random& random) {
  FeatureBlock block;
  BlockLayout& layout = block.layout;
  for (const std::uint32_t levels : shape.levels) {
    layout.usual_level.push_back(layout.first_level.back() + levels / 2);
    layout.first_level.push_back(layout.first_level.back() + levels);
  }
  layout.numbers = shape.numbers;
  const std::size_t entries = shape.entries == 0 ? rows : shape.entries;
  for (std::size_t entry = 0; entry < entries; ++entry) {
    for (std::size_t variable = 0; variable < layout.variables(); ++variable) {
      const auto level = layout.first_level[variable] + random.below(shape.levels[variable]);
      if (random.chance(shape.unseen_rate)) {
        block.departures.push_back(layout.unseen_level(variable));
      } else if (random.chance(shape.departure_rate) && level != layout.usual_level[variable]) {
        block.departures.push_back(level);
      }
    }
    block.first_departure.push_back(block.departures.size());
  }
  block.numbers = Matrix<float>(entries, shape.numbers);
  std::ranges::generate(block.numbers.values(), [&] { return random.normal(); });
  for (std::size_t row = 0; row < rows; ++row) {
    block.entry_of_row.push_back(shape.entries == 0 ? row : random.below(entries));
  }
  return block;
}

inline Features random_features(std::size_t rows, const std::vector<BlockShape>& shapes,
                                Random& random) {
  Features features{.rows = rows};
  for (const BlockShape& shape : shapes) {
    features.blocks.push_back(random_block(rows, shape, random));
  }
  return features;
}

/// The plain matrix that the features stand for, which reference implementations work on.
inline Matrix<double> dense(const Features& features) {
  Matrix<double> matrix(features.rows, features.width());
  std::size_t start = 0;
  for (const FeatureBlock& block : features.blocks) {
    const auto variable_of = block.layout.variable_of_level();
    for (std::size_t row = 0; row < features.rows; ++row) {
      const auto cells = matrix.row(row).subspan(start, block.layout.width());
      const std::uint32_t entry = block.entry_of_row[row];
      for (const std::uint32_t level : block.layout.usual_level) {
        cells[level] = 1;
      }
      for (const std::uint32_t level : block.departures_of(entry)) {
        cells[block.layout.usual_level[variable_of[level]]] = 0;
        if (level < block.layout.levels()) {
          cells[level] = 1;
        }
      }
      std::ranges::copy(block.numbers.row(entry), cells.begin() + block.layout.levels());
    }
    start += block.layout.width();
  }
  return matrix;
}

}  // namespace gridwalk::testing
