#include "kernels/neural/level_layer.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace gridwalk {
namespace {

constexpr std::uint32_t absent = std::numeric_limits<std::uint32_t>::max();

/// This many columns of a few thousand levels stay in the second-level cache.
constexpr std::size_t strip_columns = 64;

void append_departures(const FeatureBlock& block, std::size_t entry, std::uint32_t first_level,
                       RowLists& lists) {
  const auto departures = block.departures_of(entry);
  const auto levels = static_cast<std::uint32_t>(block.layout.levels());
  const std::size_t start = lists.members.size();
  lists.members.resize(start + departures.size());
  std::ranges::transform(departures, lists.members.data() + start, [&](std::uint32_t level) {
    return first_level + (level < levels ? level : block.layout.usual_level[level - levels]);
  });
  lists.close_list();
}

/// Turns the folded gradient of one variable into the true one. Only the usual level's differs:
/// it is the slope of all rows, less that of the rows that depart.
void unfold_gradient(FloatView gradient, std::size_t usual, ConstFloatView totals) {
  const std::span<float> rest = gradient.row(usual);
  for (std::size_t level = 0; level < gradient.rows; ++level) {
    if (level != usual) {
      std::ranges::transform(rest, gradient.row(level), rest.begin(), std::plus());
    }
  }
  const std::span<const float> total = totals.row(0);
  const std::span<const float> magnitude = totals.row(1);
  for (std::size_t unit = 0; unit < rest.size(); ++unit) {
    // If all rows depart, only rounding is left, which Adam would scale up to a real step.
    const float difference = total[unit] - rest[unit];
    const float rounding = 2 * std::numeric_limits<float>::epsilon() * magnitude[unit];
    rest[unit] = std::abs(difference) < rounding ? 0 : difference;
  }
}

}  // namespace

void LevelBatch::select(const Features& features, std::span<const std::uint32_t> rows) {
  std::size_t entries = 0;
  for (const FeatureBlock& block : features.blocks) {
    entries += block.departures.empty() ? 0 : block.entries();
  }
  numbers_.resize(entries, absent);
  entries_of_row_.clear();
  levels_of_entry_.clear();
  places_.clear();
  for (const std::uint32_t row : rows) {
    std::size_t first_entry = 0;
    std::uint32_t first_level = 0;
    for (const FeatureBlock& block : features.blocks) {
      if (!block.departures.empty()) {
        const std::size_t place = first_entry + block.entry_of_row[row];
        if (numbers_[place] == absent) {
          numbers_[place] = places_.size();
          places_.push_back(place);
          append_departures(block, block.entry_of_row[row], first_level, levels_of_entry_);
        }
        entries_of_row_.members.push_back(numbers_[place]);
        first_entry += block.entries();
      }
      first_level += block.layout.levels();
    }
    entries_of_row_.close_list();
  }
  for (const std::size_t place : places_) {
    numbers_[place] = absent;
  }
}

void LevelBatch::weigh(ConstFloatView folded, FloatView sums, Scratch& scratch) const {
  for (std::size_t first = 0; first < sums.columns && !places_.empty(); first += strip_columns) {
    const std::size_t count = std::min(strip_columns, sums.columns - first);
    scratch.sums.reshape(places_.size(), count);
    sum_rows(levels_of_entry_, folded.column_range(first, count), scratch.sums.view(),
             Sum::replaces);
    sum_rows(entries_of_row_, scratch.sums.view(), sums.column_range(first, count), Sum::adds);
  }
}

void LevelBatch::backpropagate(ConstFloatView slopes, FloatView gradient, Workers& workers) {
  transpose(entries_of_row_, places_.size(), rows_of_entry_);
  transpose(levels_of_entry_, gradient.rows, entries_of_level_);
  workers.split(slopes.columns, strip_columns, [&](Stretch strip, Scratch& scratch) {
    scratch.sums.reshape(places_.size(), strip.count);
    sum_rows(rows_of_entry_, slopes.column_range(strip.first, strip.count), scratch.sums.view(),
             Sum::replaces);
    sum_rows(entries_of_level_, scratch.sums.view(),
             gradient.column_range(strip.first, strip.count), Sum::replaces);
  });
}

LevelLayer::LevelLayer(std::span<const BlockLayout> layouts, const Tensor& weights,
                       std::size_t tensor)
    : weights_(weights), tensor_(tensor), folded_(weights.rows(), weights.columns()) {
  std::size_t start = 0;
  for (const BlockLayout& layout : layouts) {
    for (std::size_t index = 0; index < layout.variables(); ++index) {
      const std::size_t first = layout.first_level[index];
      variables_.push_back({.levels = {start + first, layout.first_level[index + 1] - first},
                            .usual = start + layout.usual_level[index]});
      usual_levels_.members.push_back(variables_.back().usual);
    }
    start += layout.levels();
  }
  usual_levels_.close_list();
}

void LevelLayer::fold(const Variable& variable) {
  const std::span<const float> usual = weights_.row(variable.usual);
  for (std::size_t level = variable.levels.first; level < variable.levels.end(); ++level) {
    const auto folded = folded_.row(level).begin();
    if (level == variable.usual) {
      std::ranges::transform(usual, folded, std::negate());
    } else {
      std::ranges::transform(weights_.row(level), usual, folded, std::minus());
    }
  }
}

void LevelLayer::fold(Workers& workers) {
  workers.split(variables_.size(), 64, [&](Stretch stretch, Scratch&) {
    for (std::size_t index = stretch.first; index < stretch.end(); ++index) {
      fold(variables_[index]);
    }
  });
}

void LevelLayer::fold_bias(const Tensor& bias, Tensor& folded_bias, Workers& workers) const {
  folded_bias.reshape(1, bias.columns());
  std::ranges::copy(bias.row(0), folded_bias.row(0).begin());
  workers.split(bias.columns(), panel_columns, [&](Stretch panel, Scratch&) {
    sum_rows(usual_levels_, weights_.view().column_range(panel.first, panel.count),
             folded_bias.view().column_range(panel.first, panel.count), Sum::adds);
  });
}

void LevelLayer::learn(LevelBatch& batch, const Signals& slopes, ConstFloatView totals, Adam& adam,
                       Workers& workers) {
  if (variables_.empty()) {
    return;
  }
  // The folded weights have served this step, so their memory holds the gradient.
  const FloatView gradient = folded_.view().column_range(0, slopes.units.size());
  batch.backpropagate(slopes.live(), gradient, workers);
  workers.split(variables_.size(), 64, [&](Stretch stretch, Scratch& scratch) {
    Unpacker unpack(slopes, scratch.row);
    for (const Variable& variable : std::span(variables_).subspan(stretch.first, stretch.count)) {
      const Stretch levels = variable.levels;
      unfold_gradient(gradient.row_range(levels.first, levels.count), variable.usual - levels.first,
                      totals);
      for (std::size_t level = levels.first; level < levels.end(); ++level) {
        adam.update(tensor_, level, unpack(gradient.row(level)));
      }
      fold(variable);
    }
  });
}

}  // namespace gridwalk
