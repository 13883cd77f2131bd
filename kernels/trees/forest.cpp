#include "kernels/trees/forest.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "kernels/core/levels.hpp"
#include "kernels/core/parallel.hpp"
#include "kernels/core/stop.hpp"
#include "kernels/core/targets.hpp"
#include "kernels/trees/splitter.hpp"

namespace gridwalk {
namespace trees {
namespace {

/// What all trees of a forest share.
struct Training {
  const Targets& targets;
  const ForestOptions& options;
  std::vector<CodedBlock> blocks;
  std::vector<std::uint32_t> first_input{0};
  /// The rows of some weight.
  std::vector<std::uint32_t> rows;
  std::size_t tried_columns = 0;
  /// Taken from a regression's targets, so that sums keep their digits.
  double centre = 0;
};

template <class Tally>
class Grower {
 public:
  Grower(const Training& training, const Tally& zero, Random random)
      : training_(training),
        targets_(training.targets),
        zero_(zero),
        splitter_(training.blocks, zero, training.tried_columns,
                  training.options.tree.least_leaf_rows, random.keyed(1)) {
    draw_rows(random);
  }

  Tree grow(const std::stop_token& stop) {
    struct Open {
      std::uint32_t node;
      std::size_t begin;
      std::size_t end;
      std::size_t depth;
    };
    const TreeOptions& options = training_.options.tree;
    Tree tree{.outputs = std::max<std::size_t>(targets_.classes, 1)};
    std::vector<Open> pending{{0, 0, rows_.size(), 0}};
    while (!pending.empty()) {
      throw_if_stopped(stop);
      const Open open = pending.back();
      pending.pop_back();
      const NodeRows<Tally> node = node_rows(open.begin, open.end);
      const bool may_split = (options.depth == 0 || open.depth < options.depth) &&
                             node.rows.size() >= 2 * options.least_leaf_rows && !is_pure(node.rows);
      const std::optional<Split> split = may_split ? splitter_.find(node) : std::nullopt;
      if (!split) {
        write_leaf(node.total, tree.close(open.node));
        continue;
      }
      const std::uint32_t left = tree.split(
          open.node, training_.first_input[split->block] + split->input, keys_of(*split));
      const std::size_t middle = partition(*split, open.begin, open.end);
      pending.push_back({left + 1, middle, open.end, open.depth + 1});
      pending.push_back({left, open.begin, middle, open.depth + 1});
    }
    tree.nodes.shrink_to_fit();
    tree.values.shrink_to_fit();
    return tree;
  }

 private:
  void draw_rows(Random& random) {
    const bool bootstrap = training_.options.bootstrap;
    std::vector<std::uint32_t> draws(training_.rows.size(), bootstrap ? 0 : 1);
    for (std::size_t draw = 0; bootstrap && draw < draws.size(); ++draw) {
      ++draws[random.below(draws.size())];
    }
    rows_.resize(draws.size());
    std::size_t drawn = 0;
    for (std::size_t place = 0; place < draws.size(); ++place) {
      const std::uint32_t times = draws[place];
      rows_[drawn] = training_.rows[place];
      draws[drawn] = times;
      drawn += times > 0 ? 1 : 0;
    }
    rows_.resize(drawn);
    tallies_.resize(drawn * zero_.size());
    for (std::size_t place = 0; place < drawn; ++place) {
      const std::uint32_t row = rows_[place];
      const double weight = draws[place] * targets_.weight(row);
      double* tally = &tallies_[place * zero_.size()];
      tally[tally_rows] = 1;
      tally[tally_weight] = weight;
      if (targets_.classes == 0) {
        tally[tally_targets] = weight * (targets_.values[row] - training_.centre);
      } else if (targets_.classes == 2) {
        tally[tally_targets] = weight * targets_.labels[row];
      } else {
        tally[tally_targets + targets_.labels[row]] = weight;
      }
    }
    spare_rows_.resize(rows_.size());
    spare_tallies_.resize(tallies_.size());
  }

  bool has_many_classes() const {
    return std::is_same_v<Tally, std::vector<double>> && targets_.classes > 8;
  }

  NodeRows<Tally> node_rows(std::size_t begin, std::size_t end) const {
    Tally total = zero_;
    for (std::size_t place = begin; place < end; ++place) {
      const double* tally = &tallies_[place * total.size()];
      if (has_many_classes()) {
        add_row(total, tally[tally_weight], targets_.labels[rows_[place]]);
      } else {
        add_tally(total, tally);
      }
    }
    return {std::span(rows_).subspan(begin, end - begin), &tallies_[begin * total.size()], total,
            has_many_classes() ? std::span(targets_.labels) : std::span<const std::int32_t>()};
  }

  bool is_pure(std::span<const std::uint32_t> rows) const {
    return std::ranges::all_of(rows, [&](std::uint32_t row) {
      return targets_.classes == 0 ? targets_.values[row] == targets_.values[rows.front()]
                                   : targets_.labels[row] == targets_.labels[rows.front()];
    });
  }

  void write_leaf(const Tally& total, std::span<double> values) const {
    const double weight = total[tally_weight] * training_.options.trees;
    if (targets_.classes == 2) {
      values[0] = (total[tally_weight] - total[tally_targets]) / weight;
      values = values.subspan(1);
    }
    for (std::size_t target = tally_targets; target < total.size(); ++target) {
      values[target - tally_targets] = total[target] / weight;
    }
  }

  KeyRange keys_of(const Split& split) const {
    const CodedBlock& block = training_.blocks[split.block];
    return split.input < block.source->layout.variables()
               ? split.codes
               : block.keys_between(split.input, split.codes.span, split.next_rank);
  }

  /// Moves the rows that go left to the front, and gives their end. Both sides keep their order,
  /// so that reads of a column run forwards. A short tally is written to both, to spare a branch.
  std::size_t partition(const Split& split, std::size_t begin, std::size_t end) {
    const CodedBlock& block = training_.blocks[split.block];
    const auto codes = block.codes.row(split.input);
    const KeyRange range = split.codes;
    const std::size_t width = zero_.size();
    std::size_t left = begin;
    std::size_t right = 0;
    for (std::size_t place = begin; place < end; ++place) {
      const std::uint32_t row = rows_[place];
      rows_[left] = spare_rows_[right] = row;
      const std::size_t goes_left = range.holds(codes[block.source->entry_of_row[row]]) ? 1 : 0;
      if (has_many_classes()) {
        double* to = goes_left != 0 ? &tallies_[left * width] : &spare_tallies_[right * width];
        std::memmove(to, &tallies_[place * width], width * sizeof(double));
      } else {
        for (std::size_t index = 0; index < width; ++index) {
          tallies_[left * width + index] = spare_tallies_[right * width + index] =
              tallies_[place * width + index];
        }
      }
      left += goes_left;
      right += 1 - goes_left;
    }
    std::copy_n(spare_rows_.begin(), right, rows_.begin() + left);
    std::copy_n(spare_tallies_.begin(), right * width, tallies_.begin() + left * width);
    return left;
  }

  const Training& training_;
  const Targets& targets_;
  Tally zero_;
  Splitter<Tally> splitter_;
  std::vector<std::uint32_t> rows_;
  std::vector<double> tallies_;
  std::vector<std::uint32_t> spare_rows_;
  std::vector<double> spare_tallies_;
};

Tree grow_tree(const Training& training, Random random, const std::stop_token& stop) {
  const auto grow = [&](const auto& zero) { return Grower(training, zero, random).grow(stop); };
  const std::size_t classes = training.targets.classes;
  if (classes <= 2) {
    return grow(std::array<double, tally_targets + 1>{});
  }
  if (classes == 3) {
    return grow(std::array<double, tally_targets + 3>{});
  }
  return grow(std::vector<double>(tally_targets + classes));
}

}  // namespace
}  // namespace trees

std::size_t tried_columns(std::size_t columns, std::size_t classes, double share) {
  const double usual = classes == 0 ? columns : std::sqrt(columns);
  return std::max<std::size_t>(1, share == 0 ? usual : share * columns);
}

TreeEnsemble fit_tree(const Features& features, const Targets& targets, const TreeOptions& options,
                      const std::stop_token& stop) {
  return fit_forest(features, targets,
                    {.tree = options, .trees = 1, .column_share = 1, .bootstrap = false}, stop);
}

TreeEnsemble fit_forest(const Features& features, const Targets& targets,
                        const ForestOptions& options, const std::stop_token& stop) {
  check_targets(targets, features.rows);
  if (options.trees == 0 || options.tree.least_leaf_rows == 0 || std::isnan(options.column_share) ||
      options.column_share < 0 || options.column_share > 1) {
    throw std::invalid_argument(
        "a forest needs a tree, a row in each leaf, and a share of columns from 0 to 1");
  }
  trees::Training training{
      .targets = targets,
      .options = options,
      .tried_columns = tried_columns(features.width(), targets.classes, options.column_share),
      .centre = targets.classes == 0 ? mean_value(targets) : 0};
  for (const FeatureBlock& block : features.blocks) {
    throw_if_stopped(stop);
    const auto& coded = training.blocks.emplace_back(block, options.tree.threads);
    training.first_input.push_back(training.first_input.back() + coded.codes.rows());
  }
  for (std::uint32_t row = 0; row < features.rows; ++row) {
    if (targets.weight(row) > 0) {
      training.rows.push_back(row);
    }
  }
  TreeEnsemble model{
      .layouts = layouts_of(features),
      .base = std::vector(std::max<std::size_t>(targets.classes, 1), training.centre),
      .trees = std::vector<Tree>(options.trees)};
  parallel_for(options.trees, options.tree.threads, [&](std::size_t index) {
    model.trees[index] = trees::grow_tree(training, Random(options.tree.seed).keyed(index), stop);
  });
  return model;
}

}  // namespace gridwalk
