#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "kernels/core/random.hpp"
#include "kernels/trees/codes.hpp"

namespace gridwalk::trees {

/// A tally sums up some rows: their count, their weight, and from there on their weighted targets.
/// That is one number in regression and for two classes, and else one for each class. The type is
/// a std::array where the length is common, so that it stays in registers, and else a std::vector.
constexpr std::size_t tally_rows = 0;
constexpr std::size_t tally_weight = 1;
constexpr std::size_t tally_targets = 2;

template <class Tally>
void add_tally(Tally& sum, const double* tally) {
  for (std::size_t index = 0; index < sum.size(); ++index) {
    sum[index] += tally[index];
  }
}

/// The rows that reach a node, and their tallies one after another.
template <class Tally>
struct NodeRows {
  std::span<const std::uint32_t> rows;
  const double* tallies;
  Tally total;
  /// By row. Given only where classes are many, as a row's tally is then nearly all zeros.
  std::span<const std::int32_t> labels;
};

/// Adds the tally of a row of that class.
template <class Tally>
void add_row(Tally& sum, double weight, std::int32_t label) {
  sum[tally_rows] += 1;
  sum[tally_weight] += weight;
  sum[tally_targets + label] += weight;
}

/// Follows Σ (side's sum − side's weight × node's mean)² as rows join a side, at a cost that does
/// not grow with the classes. Expanding the square loses digits, so it gives only an upper bound.
class ExcessBound {
 public:
  explicit ExcessBound(double squared_means) : squared_means_(squared_means) {}

  /// `sum` and `mean` are those of the row's class, before it joins.
  void add(double weight, double sum, double mean) {
    squared_sums_ += weight * (2 * sum + weight);
    cross_ += weight * mean;
    weight_ += weight;
  }

  double value() const {
    constexpr double rounding = 1e-7;
    return squared_sums_ - 2 * weight_ * cross_ + weight_ * weight_ * (squared_means_ + rounding);
  }

 private:
  double squared_means_;
  double squared_sums_ = 0;
  double cross_ = 0;
  double weight_ = 0;
};

struct Split {
  std::uint32_t block = 0;
  std::uint32_t input = 0;
  /// The codes that go left and, for a number, the least rank at the node that goes right.
  KeyRange codes;
  std::uint32_t next_rank = 0;
};

/// Finds the split that lowers the Gini impurity or the squared error most, exactly, among
/// one-hot columns and numbers. Rows that share an entry are summed first and then count as one.
template <class Tally>
class Splitter {
 public:
  Splitter(std::span<const CodedBlock> blocks, Tally zero, std::size_t tried_columns,
           std::size_t least_leaf_rows, Random random)
      : zero_(std::move(zero)),
        means_(zero_),
        tried_columns_(tried_columns),
        least_leaf_rows_(least_leaf_rows),
        random_(random) {
    for (std::uint32_t block = 0; block < blocks.size(); ++block) {
      blocks_.push_back({.coded = &blocks[block]});
      for (std::uint32_t column = 0; column < blocks[block].source->layout.width(); ++column) {
        columns_.push_back({block, column});
      }
    }
    for (Block& block : blocks_) {
      const FeatureBlock& source = *block.coded->source;
      const double tried_levels = 1.0 * source.layout.levels() * tried_columns / columns_.size();
      block.tallies_all_levels = tried_columns >= columns_.size() ||
                                 tried_levels * source.entries() > 4.0 * source.departures.size();
    }
  }

  /// Nothing if no column can part the rows.
  std::optional<Split> find(const NodeRows<Tally>& node) {
    node_ = &node;
    for (std::size_t target = tally_targets; target < means_.size(); ++target) {
      means_[target] = node.total[target] / node.total[tally_weight];
    }
    for (Block& block : blocks_) {
      block.is_current = false;
    }
    best_.reset();
    bar_ = -1;
    if (tried_columns_ >= columns_.size()) {
      try_all_columns();
      return best_;
    }
    // As in scikit-learn, constant columns count as tried, but drawing goes on until one varies.
    bool varied = false;
    for (std::size_t drawn = 0; drawn < columns_.size() && (drawn < tried_columns_ || !varied);
         ++drawn) {
      std::swap(columns_[drawn], columns_[drawn + random_.below(columns_.size() - drawn)]);
      varied = try_column(columns_[drawn]) || varied;
    }
    return best_;
  }

 private:
  /// Gains within this share of each other are a tie, which chance settles.
  static constexpr double tie = 1e-11;

  struct Column {
    std::uint32_t block;
    std::uint32_t index;
  };

  /// A block's view of the node: groups of rows with one entry each.
  struct Block {
    const CodedBlock* coded;
    /// Whether one pass over the departures costs less than one over each column that is tried.
    bool tallies_all_levels = false;
    bool is_current = false;
    std::vector<std::uint32_t> entries;
    const double* tallies = nullptr;
    std::vector<double> merged_tallies;
    std::vector<std::uint32_t> group_of_entry;
    /// A usual level has the tally of the rows that lack it, which splits the same way.
    std::vector<double> level_tallies;
    std::vector<std::uint32_t> tallied_levels;
  };

  void add(double* sum, const double* tally) const {
    for (std::size_t index = 0; index < zero_.size(); ++index) {
      sum[index] += tally[index];
    }
  }

  const Block& current(std::uint32_t index) {
    Block& block = blocks_[index];
    if (!block.is_current) {
      group_rows(block);
      if (block.tallies_all_levels) {
        tally_levels(block);
      }
      block.is_current = true;
    }
    return block;
  }

  void group_rows(Block& block) {
    const FeatureBlock& source = *block.coded->source;
    const auto rows = node_->rows;
    block.entries.resize(rows.size());
    if (2 * source.entries() > source.entry_of_row.size()) {
      std::ranges::transform(rows, block.entries.begin(),
                             [&](std::uint32_t row) { return source.entry_of_row[row]; });
      block.tallies = node_->tallies;
      return;
    }
    block.group_of_entry.resize(source.entries());
    block.merged_tallies.assign(std::min(rows.size(), source.entries()) * zero_.size(), 0);
    std::uint32_t groups = 0;
    for (std::size_t place = 0; place < rows.size(); ++place) {
      // A stale group is known by not pointing back, so none needs clearing.
      const std::uint32_t entry = source.entry_of_row[rows[place]];
      std::uint32_t group = block.group_of_entry[entry];
      if (group >= groups || block.entries[group] != entry) {
        group = block.group_of_entry[entry] = groups++;
        block.entries[group] = entry;
      }
      add(&block.merged_tallies[group * zero_.size()], node_->tallies + place * zero_.size());
    }
    block.entries.resize(groups);
    block.tallies = block.merged_tallies.data();
  }

  void tally_levels(Block& block) {
    const FeatureBlock& source = *block.coded->source;
    const std::size_t levels = source.layout.levels() + source.layout.variables();
    block.level_tallies.resize(levels * zero_.size());
    for (const std::uint32_t level : block.tallied_levels) {
      std::ranges::copy(zero_, &block.level_tallies[level * zero_.size()]);
    }
    places_.resize(std::max(places_.size(), levels + 1));
    std::size_t tallied = 0;
    const auto add_to_level = [&](std::uint32_t level, const double* tally) {
      double* sum = &block.level_tallies[level * zero_.size()];
      places_[tallied] = level;
      tallied += sum[tally_rows] > 0 ? 0 : 1;
      add(sum, tally);
    };
    Tally tally = zero_;
    for (std::size_t group = 0; group < block.entries.size() && levels > 0; ++group) {
      std::copy_n(block.tallies + group * tally.size(), tally.size(), tally.begin());
      for (const std::uint32_t level : source.departures_of(block.entries[group])) {
        add_to_level(level, tally.data());
      }
    }
    for (const std::uint32_t level : std::span(places_).first(tallied)) {
      add_to_level(source.layout.usual_level[block.coded->reader.variable_of(level)],
                   &block.level_tallies[level * zero_.size()]);
    }
    block.tallied_levels.assign(places_.begin(), places_.begin() + tallied);
  }

  void try_all_columns() {
    for (std::uint32_t index = 0; index < blocks_.size(); ++index) {
      const Block& block = current(index);
      const BlockLayout& layout = block.coded->source->layout;
      for (const std::uint32_t level : block.tallied_levels) {
        if (level < layout.levels()) {
          try_level(index, level);
        }
      }
      for (std::uint32_t column = layout.levels(); column < layout.width(); ++column) {
        try_column({index, column});
      }
    }
  }

  /// This and the next two say whether the column varies at the node.
  bool try_column(Column column) {
    const Block& block = current(column.block);
    const BlockLayout& layout = block.coded->source->layout;
    if (column.index < layout.levels()) {
      return try_level(column.block, column.index);
    }
    const std::size_t number = column.index - layout.levels();
    const std::uint32_t input = layout.variables() + number;
    const unsigned group_bits = std::bit_width(block.entries.size());
    return std::bit_width(block.coded->distinct[number].size()) + group_bits <= 32
               ? try_number(column.block, input, group_bits, short_keys_)
               : try_number(column.block, input, group_bits, long_keys_);
  }

  bool try_level(std::uint32_t index, std::uint32_t level) {
    const Block& block = blocks_[index];
    const std::uint32_t variable = block.coded->reader.variable_of(level);
    Tally side = zero_;
    if (block.tallies_all_levels) {
      add_tally(side, &block.level_tallies[level * side.size()]);
    } else {
      const bool is_usual = level == block.coded->source->layout.usual_level[variable];
      const auto codes = block.coded->codes.row(variable);
      const std::size_t groups = block.entries.size();
      places_.resize(std::max(places_.size(), groups));
      std::size_t found = 0;
      for (std::size_t group = 0; group < groups; ++group) {
        places_[found] = group;
        found += (codes[block.entries[group]] == level) != is_usual ? 1 : 0;
      }
      for (const std::uint32_t group : std::span(places_).first(found)) {
        add_tally(side, block.tallies + group * side.size());
      }
    }
    if (const double gain = gain_over_bar(side); gain >= 0) {
      offer(gain, {index, variable, {level, 0}});
    }
    return side[tally_rows] > 0 && side[tally_rows] < node_->total[tally_rows];
  }

  /// A key holds a group's rank above its place.
  template <class Key>
  bool try_number(std::uint32_t index, std::uint32_t input, unsigned group_bits,
                  std::vector<Key>& buffer) {
    const Block& block = blocks_[index];
    const auto ranks = block.coded->codes.row(input);
    buffer.resize(std::max(buffer.size(), block.entries.size()));
    const auto keys = std::span(buffer).first(block.entries.size());
    for (std::size_t group = 0; group < keys.size(); ++group) {
      keys[group] = Key{ranks[block.entries[group]]} << group_bits | group;
    }
    sort_keys(keys);
    const Key group_mask = (Key{1} << group_bits) - 1;
    Tally left = zero_;
    double best_gain = -1;
    std::size_t best_place = 0;
    const bool goes_by_label = !node_->labels.empty() && block.tallies == node_->tallies;
    ExcessBound excess(std::inner_product(means_.begin(), means_.end(), means_.begin(), 0.0));
    for (std::size_t place = 0; place + 1 < keys.size(); ++place) {
      const std::size_t group = keys[place] & group_mask;
      const double* tally = block.tallies + group * left.size();
      if (!std::is_same_v<Tally, std::vector<double>> || !goes_by_label) {
        add_tally(left, tally);
      } else {
        const std::int32_t label = node_->labels[node_->rows[group]];
        excess.add(tally[tally_weight], left[tally_targets + label], means_[tally_targets + label]);
        add_row(left, tally[tally_weight], label);
        if (excess.value() < std::max(bar_, best_gain) * weights_of(left)) {
          continue;
        }
      }
      const double gain = gain_over_bar(left);
      if (gain > best_gain && (keys[place] ^ keys[place + 1]) > group_mask) {
        best_gain = gain;
        best_place = place;
      }
    }
    if (best_gain >= 0) {
      const auto rank = [&](std::size_t place) -> std::uint32_t {
        return keys[place] >> group_bits;
      };
      offer(best_gain, {index, input, {0, rank(best_place)}, rank(best_place + 1)});
    }
    return (keys.front() ^ keys.back()) > group_mask;
  }

  double weights_of(const Tally& side) const {
    return side[tally_weight] * (node_->total[tally_weight] - side[tally_weight]);
  }

  /// Σ (side's sum − side's weight × node's mean)² / (left weight × right weight), which is in
  /// proportion to the fall in impurity. It is −1 if below the bar, or if a leaf is too small.
  double gain_over_bar(const Tally& side) const {
    double excess = 0;
    for (std::size_t target = tally_targets; target < side.size(); ++target) {
      const double difference = side[target] - side[tally_weight] * means_[target];
      excess += difference * difference;
    }
    const double weights = weights_of(side);
    if (excess < bar_ * weights) [[likely]] {
      return -1;
    }
    const double fewer_rows =
        std::min(side[tally_rows], node_->total[tally_rows] - side[tally_rows]);
    return fewer_rows >= least_leaf_rows_ && weights > 0 ? excess / weights : -1;
  }

  void offer(double gain, const Split& split) {
    if (gain * (1 - 2 * tie) > bar_) {
      bar_ = gain * (1 - tie);
      ties_ = 0;
    }
    if (random_.below(++ties_) == 0) {
      best_ = split;
    }
  }

  Tally zero_;
  Tally means_;
  std::size_t tried_columns_;
  double least_leaf_rows_;
  Random random_;
  std::vector<Block> blocks_;
  std::vector<Column> columns_;

  const NodeRows<Tally>* node_ = nullptr;
  std::optional<Split> best_;
  /// The least gain that ties with the best so far.
  double bar_ = -1;
  std::size_t ties_ = 0;

  std::vector<std::uint32_t> places_;
  std::vector<std::uint32_t> short_keys_;
  std::vector<std::uint64_t> long_keys_;
};

}  // namespace gridwalk::trees
