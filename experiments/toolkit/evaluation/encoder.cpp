#include "experiments/toolkit/evaluation/encoder.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "experiments/toolkit/input/dictionary.hpp"

namespace gridwalk {
namespace {

constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();
/// In standard deviations. It keeps a wild test value, and its square, within single precision.
constexpr double farthest = 1e15;
/// Entries are encoded this many at a time, so that a wide block's rows stay in cache.
constexpr std::size_t tile = 256;

/// The entries of a block that some rows point at, in the order of first use.
struct Usage {
  std::vector<std::uint32_t> entries;
  /// For each of those, its rows; and for each row, its place among them.
  std::vector<std::uint32_t> counts;
  std::vector<std::uint32_t> place_of_row;
};

Usage usage_of(const InputBlock& block, const Rows& rows) {
  Usage usage;
  if (block.variables.empty()) {
    return {{0}, {static_cast<std::uint32_t>(rows.size())}, Rows(rows.size(), 0)};
  }
  usage.place_of_row.reserve(rows.size());
  std::vector<std::uint32_t> place_of_entry(block.variables.front()->size(), none);
  for (const std::uint32_t row : rows) {
    std::uint32_t& place = place_of_entry[block.entry(row)];
    if (place == none) {
      place = usage.entries.size();
      usage.entries.push_back(block.entry(row));
      usage.counts.push_back(0);
    }
    ++usage.counts[place];
    usage.place_of_row.push_back(place);
  }
  return usage;
}

/// Adds the variable's levels to the layout. They are numbered as the training rows first show
/// them, so that nothing in the test rows, not even their order in the file, shapes the model.
std::vector<std::uint32_t> fit_levels(const Variable& variable, const Usage& usage,
                                      BlockLayout& layout) {
  const std::uint32_t first = layout.first_level.back();
  std::vector<std::uint32_t> level_of_code(variable.levels.size(), none);
  std::vector<std::uint32_t> counts;
  for (std::size_t place = 0; place < usage.entries.size(); ++place) {
    std::uint32_t& level = level_of_code[variable.codes[usage.entries[place]]];
    if (level == none) {
      level = first + counts.size();
      counts.push_back(0);
    }
    counts[level - first] += usage.counts[place];
  }
  layout.usual_level.push_back(first + (std::ranges::max_element(counts) - counts.begin()));
  layout.first_level.push_back(first + counts.size());
  return level_of_code;
}

/// The mean of the values that are there, and the deviation once that mean fills the gaps.
std::pair<double, double> mean_and_deviation(const Variable& variable, const Usage& usage) {
  const auto value_at = [&](std::size_t place) { return variable.numbers[usage.entries[place]]; };
  std::size_t place = 0;
  while (place < usage.entries.size() && std::isnan(value_at(place))) {
    ++place;
  }
  if (place == usage.entries.size()) {
    return {0, 0};
  }
  // Sums are taken about one of the values, so a large offset costs no digits.
  const double origin = value_at(place);
  double present = 0;
  double sum = 0;
  double squares = 0;
  for (; place < usage.entries.size(); ++place) {
    if (const double offset = value_at(place) - origin; !std::isnan(offset)) {
      const double count = usage.counts[place];
      present += count;
      sum += count * offset;
      squares += count * offset * offset;
    }
  }
  if (!std::isfinite(origin) || !std::isfinite(squares)) {
    throw std::range_error("the values of " + variable.name + " are too large to standardise");
  }
  const double shift = sum / present;
  return {origin + shift,
          std::sqrt(std::max(0.0, squares - sum * shift) / usage.place_of_row.size())};
}

}  // namespace

Encoder::Encoder(const Inputs& inputs, const Rows& training) {
  for (const InputBlock& block : inputs) {
    blocks_.push_back(fit_block(block, training));
  }
}

Encoder::Encoder(const std::vector<KnownBlock>& known, const Inputs& inputs) {
  for (std::size_t block = 0; block < known.size(); ++block) {
    BlockCode& code = blocks_.emplace_back(BlockCode{.layout = known[block].layout});
    for (std::size_t index = 0; const KnownInput& input : known[block].inputs) {
      const Variable& variable = *inputs[block].variables[index++];
      if (input.levels.empty()) {
        code.scales.push_back({input.mean, input.factor});
        continue;
      }
      Dictionary places;
      for (const std::string& name : input.levels) {
        places.code(name);
      }
      const std::size_t own = code.level_of_code.size();
      std::vector<std::uint32_t>& levels = code.level_of_code.emplace_back();
      for (const std::string& name : variable.levels) {
        const std::uint32_t place = places.code(name);
        levels.push_back(place < input.levels.size() ? code.layout.first_level[own] + place
                                                     : code.layout.unseen_level(own));
      }
    }
  }
}

std::vector<KnownBlock> Encoder::known(const Inputs& inputs) const {
  std::vector<KnownBlock> all;
  for (const BlockCode& code : blocks_) {
    KnownBlock block{.layout = code.layout};
    std::size_t categories = 0;
    auto scale = code.scales.begin();
    for (const Variable* variable : inputs[all.size()].variables) {
      KnownInput& input = block.inputs.emplace_back(KnownInput{.name = variable->name});
      if (!variable->is_categorical()) {
        input.mean = scale->mean;
        input.factor = scale->factor;
        ++scale;
        continue;
      }
      const std::uint32_t first = code.layout.first_level[categories];
      input.levels.resize(code.layout.first_level[categories + 1] - first);
      for (std::size_t place = 0; const std::uint32_t level : code.level_of_code[categories]) {
        if (level < code.layout.levels()) {
          input.levels[level - first] = variable->levels[place];
        }
        ++place;
      }
      ++categories;
    }
    all.push_back(std::move(block));
  }
  return all;
}

Encoder::BlockCode Encoder::fit_block(const InputBlock& block, const Rows& training) {
  const Usage usage = usage_of(block, training);
  BlockCode code;
  for (const Variable* variable : block.variables) {
    if (variable->is_categorical()) {
      code.level_of_code.push_back(fit_levels(*variable, usage, code.layout));
    } else {
      const auto [mean, deviation] = mean_and_deviation(*variable, usage);
      code.scales.push_back({.mean = mean, .factor = deviation > 0 ? 1 / deviation : 0});
    }
  }
  code.layout.numbers = code.scales.size();
  for (std::size_t variable = 0; variable < code.layout.variables(); ++variable) {
    std::ranges::replace(code.level_of_code[variable], none, code.layout.unseen_level(variable));
  }
  return code;
}

Features Encoder::encode(const Inputs& inputs, const Rows& rows) const {
  Features features{.rows = rows.size()};
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    features.blocks.push_back(encode_block(blocks_[block], inputs[block], rows));
  }
  return features;
}

FeatureBlock Encoder::encode_block(const BlockCode& code, const InputBlock& block,
                                   const Rows& rows) {
  Usage usage = usage_of(block, rows);
  std::vector<const std::int32_t*> codes;
  std::vector<const double*> numbers;
  for (const Variable* variable : block.variables) {
    if (variable->is_categorical()) {
      codes.push_back(variable->codes.data());
    } else {
      numbers.push_back(variable->numbers.data());
    }
  }
  FeatureBlock encoded{.layout = code.layout,
                       .entry_of_row = std::move(usage.place_of_row),
                       .numbers = Matrix<float>(usage.entries.size(), numbers.size())};
  encoded.first_departure.reserve(usage.entries.size() + 1);
  Matrix<std::uint32_t> departures(std::min(tile, usage.entries.size()), codes.size());
  for (std::size_t start = 0; start < usage.entries.size(); start += tile) {
    const auto entries =
        std::span(usage.entries).subspan(start, std::min(tile, usage.entries.size() - start));
    std::vector<std::uint32_t> counts(entries.size());
    for (std::size_t variable = 0; variable < codes.size(); ++variable) {
      const std::uint32_t usual = code.layout.usual_level[variable];
      const std::uint32_t* level_of_code = code.level_of_code[variable].data();
      for (std::size_t place = 0; place < entries.size(); ++place) {
        // Written always and counted sometimes, since a branch here cannot be predicted.
        const std::uint32_t level = level_of_code[codes[variable][entries[place]]];
        departures(place, counts[place]) = level;
        counts[place] += level != usual ? 1 : 0;
      }
    }
    for (std::size_t place = 0; place < entries.size(); ++place) {
      const auto listed = departures.row(place).first(counts[place]);
      encoded.departures.insert(encoded.departures.end(), listed.begin(), listed.end());
      encoded.first_departure.push_back(encoded.departures.size());
    }
    for (std::size_t number = 0; number < numbers.size(); ++number) {
      const auto [mean, factor] = code.scales[number];
      for (std::size_t place = 0; place < entries.size(); ++place) {
        const double value = (numbers[number][entries[place]] - mean) * factor;
        encoded.numbers(start + place, number) =
            std::isnan(value) ? 0 : static_cast<float>(std::clamp(value, -farthest, farthest));
      }
    }
  }
  return encoded;
}

}  // namespace gridwalk
