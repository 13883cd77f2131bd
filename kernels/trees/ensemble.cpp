#include "kernels/trees/ensemble.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "kernels/core/levels.hpp"
#include "kernels/core/parallel.hpp"
#include "kernels/core/probabilities.hpp"

namespace gridwalk {
namespace {

/// Rows that go down a tree in step, so that their loads overlap and no branch is mispredicted.
constexpr std::size_t abreast = 8;
/// Keys that are read at once; they stay in the second-level cache while all trees go over them.
constexpr std::size_t batch_keys = 1 << 17;

void read_keys(const Features& features, std::span<const LevelReader> readers,
               std::size_t first_row, Matrix<std::uint32_t>& keys) {
  std::size_t start = 0;
  for (std::size_t index = 0; index < readers.size(); ++index) {
    const FeatureBlock& block = features.blocks[index];
    const std::size_t inputs = block.layout.variables() + block.layout.numbers;
    const auto entries = std::span(block.entry_of_row).subspan(first_row);
    for (std::size_t row = 0; row < keys.rows(); ++row) {
      const auto cells = keys.row(row).subspan(start, inputs);
      if (row > 0 && entries[row] == entries[row - 1]) {
        std::ranges::copy(keys.row(row - 1).subspan(start, inputs), cells.begin());
        continue;
      }
      readers[index].read(entries[row], cells);
      std::ranges::transform(block.numbers.row(entries[row]),
                             cells.begin() + block.layout.variables(), order_key);
    }
    start += inputs;
  }
}

/// Adds the leaves of `Count` rows, from `first` on in the batch.
template <std::size_t Count>
void add_leaves(const Tree& tree, const Matrix<std::uint32_t>& keys, std::size_t first,
                std::size_t first_row, Matrix<double>& sums) {
  std::array<std::uint32_t, Count> places{};
  for (std::uint32_t moved = 1; moved != 0;) {
    moved = 0;
    for (std::size_t row = 0; row < Count; ++row) {
      const Tree::Node& node = tree.nodes[places[row]];
      const std::uint32_t next =
          node.next + (node.range.holds(keys(first + row, node.input)) ? 0 : 1);
      moved |= next ^ places[row];
      places[row] = next;
    }
  }
  for (std::size_t row = 0; row < Count; ++row) {
    const double* values = &tree.values[tree.nodes[places[row]].range.low * tree.outputs];
    double* sum = &sums(first_row + first + row, tree.first_output);
    sum[0] += values[0];
    for (std::size_t output = 1; output < tree.outputs; ++output) {
      sum[output] += values[output];
    }
  }
}

}  // namespace

std::uint32_t Tree::split(std::uint32_t node, std::uint32_t input, KeyRange range) {
  const std::uint32_t next = nodes.size();
  nodes[node] = {input, range, next};
  nodes.insert(nodes.end(), 2, Node{});
  return next;
}

std::span<double> Tree::close(std::uint32_t node) {
  const std::uint32_t leaf = values.size() / outputs;
  nodes[node] = {0, {leaf, std::numeric_limits<std::uint32_t>::max()}, node};
  values.resize(values.size() + outputs);
  return std::span(values).last(outputs);
}

Matrix<double> predict(const TreeEnsemble& model, const Features& features, int threads) {
  check_layouts(model.layouts, features);
  std::vector<LevelReader> readers;
  std::size_t inputs = 0;
  for (const FeatureBlock& block : features.blocks) {
    readers.emplace_back(block);
    inputs += block.layout.variables() + block.layout.numbers;
  }
  inputs = std::max<std::size_t>(inputs, 1);  // Leaves look at the first key.
  Matrix<double> sums(features.rows, model.base.size());
  const std::size_t batch = (batch_keys / inputs / abreast + 1) * abreast;
  parallel_for((features.rows + batch - 1) / batch, threads, [&](std::size_t index) {
    const std::size_t first_row = index * batch;
    Matrix<std::uint32_t> keys(std::min(batch, features.rows - first_row), inputs);
    read_keys(features, readers, first_row, keys);
    for (std::size_t row = 0; row < keys.rows(); ++row) {
      std::ranges::copy(model.base, sums.row(first_row + row).begin());
    }
    for (const Tree& tree : model.trees) {
      std::size_t row = 0;
      for (; row + abreast <= keys.rows(); row += abreast) {
        add_leaves<abreast>(tree, keys, row, first_row, sums);
      }
      for (; row < keys.rows(); ++row) {
        add_leaves<1>(tree, keys, row, first_row, sums);
      }
    }
  });
  return model.sums_log_odds ? softmax(std::move(sums)) : sums;
}

}  // namespace gridwalk
