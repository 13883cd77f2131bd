#include "kernels/trees/sparse_rows.hpp"

#include <algorithm>

namespace gridwalk::trees {
namespace {

using Marks = SparseRows::Column::Marks;

/// The cells of each entry of one block.
struct BlockCells {
  std::vector<std::size_t> first{0};
  std::vector<std::uint32_t> columns;
  std::vector<float> values;
};

BlockCells add_block(const FeatureBlock& block, std::uint32_t first_input,
                     std::vector<SparseRows::Column>& columns) {
  constexpr std::uint32_t none = ~0U;
  const BlockLayout& layout = block.layout;
  std::vector<std::uint32_t> column_of(layout.levels() + layout.variables(), none);
  for (const std::uint32_t level : block.departures) {
    column_of[level] = 0;
  }
  for (std::uint32_t variable = 0; variable < layout.variables(); ++variable) {
    const std::uint32_t usual = layout.usual_level[variable];
    const std::uint32_t first = layout.first_level[variable];
    const std::uint32_t end = layout.first_level[variable + 1];
    if (end - first > 2 || column_of[layout.unseen_level(variable)] != none) {
      column_of[usual] = columns.size();
      columns.push_back({Marks::other_levels, first_input + variable, usual});
    }
    column_of[layout.unseen_level(variable)] = none;
    for (std::uint32_t level = first; level < end; ++level) {
      if (level != usual && column_of[level] != none) {
        column_of[level] = columns.size();
        columns.push_back({Marks::level, first_input + variable, level});
      }
    }
  }
  const std::uint32_t first_number = columns.size();
  for (std::uint32_t input = layout.variables(); input < layout.variables() + layout.numbers;
       ++input) {
    columns.push_back({Marks::number, first_input + input, 0});
  }

  const std::vector<std::uint32_t> variable_of = layout.variable_of_level();
  BlockCells cells;
  for (std::size_t entry = 0; entry < block.entries(); ++entry) {
    for (const std::uint32_t level : block.departures_of(entry)) {
      for (const std::uint32_t marked : {layout.usual_level[variable_of[level]], level}) {
        if (column_of[marked] != none) {
          cells.columns.push_back(column_of[marked]);
        }
      }
    }
    cells.values.resize(cells.columns.size(), 1);
    for (std::uint32_t number = 0; number < layout.numbers; ++number) {
      cells.columns.push_back(first_number + number);
      cells.values.push_back(block.numbers(entry, number));
    }
    cells.first.push_back(cells.columns.size());
  }
  return cells;
}

}  // namespace

SparseRows::SparseRows(const Features& features) {
  std::vector<BlockCells> blocks;
  std::uint32_t inputs = 0;
  std::size_t count = 0;
  for (const FeatureBlock& block : features.blocks) {
    const BlockCells& cells = blocks.emplace_back(add_block(block, inputs, columns));
    inputs += block.layout.variables() + block.layout.numbers;
    for (const std::uint32_t entry : block.entry_of_row) {
      count += cells.first[entry + 1] - cells.first[entry];
    }
  }
  cell_columns.reserve(count);
  cell_values.reserve(count);
  for (std::size_t row = 0; row < features.rows; ++row) {
    for (std::size_t index = 0; index < blocks.size(); ++index) {
      const BlockCells& cells = blocks[index];
      const std::uint32_t entry = features.blocks[index].entry_of_row[row];
      const auto append = [&](const auto& from, auto& to) {
        to.insert(to.end(), from.begin() + cells.first[entry],
                  from.begin() + cells.first[entry + 1]);
      };
      append(cells.columns, cell_columns);
      append(cells.values, cell_values);
    }
    first_cell.push_back(cell_columns.size());
  }
}

}  // namespace gridwalk::trees
