#include "kernels/linear/additive.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace gridwalk {
namespace {

/// Adds a block's part of `Count` outputs from `first` on. A fixed count keeps them in registers.
template <std::size_t Count>
void add_outputs(const AdditiveModel::Block& model, const FeatureBlock& block, std::size_t first,
                 Matrix<double>& scores) {
  std::vector<std::array<double, Count>> of_entry(block.entries());
  for (std::size_t entry = 0; entry < of_entry.size(); ++entry) {
    std::array<double, Count> sums{};
    for (const std::uint32_t level : block.departures_of(entry)) {
      for (std::size_t output = 0; output < Count; ++output) {
        sums[output] += model.departures(level, first + output);
      }
    }
    for (std::size_t number = 0; number < model.numbers.rows(); ++number) {
      for (std::size_t output = 0; output < Count; ++output) {
        sums[output] += block.numbers(entry, number) * model.numbers(number, first + output);
      }
    }
    of_entry[entry] = sums;
  }
  for (std::size_t row = 0; row < scores.rows(); ++row) {
    for (std::size_t output = 0; output < Count; ++output) {
      scores(row, first + output) += of_entry[block.entry_of_row[row]][output];
    }
  }
}

bool fits(const AdditiveModel::Block& model, const FeatureBlock& block) {
  return model.departures.rows() == block.layout.levels() + block.layout.variables() &&
         (model.numbers.rows() == 0 || model.numbers.rows() == block.layout.numbers);
}

}  // namespace

void AdditiveModel::add_block(const BlockLayout& layout, const Matrix<double>& weights) {
  Block block{.departures = {layout.levels() + layout.variables(), base.size()},
              .numbers = {weights.rows() - layout.levels(), base.size()}};
  for (std::size_t variable = 0; variable < layout.variables(); ++variable) {
    for (std::size_t output = 0; output < base.size(); ++output) {
      const double usual = weights(layout.usual_level[variable], output);
      base[output] += usual;
      block.departures(layout.unseen_level(variable), output) = -usual;
      for (auto level = layout.first_level[variable]; level < layout.first_level[variable + 1];
           ++level) {
        block.departures(level, output) = weights(level, output) - usual;
      }
    }
  }
  std::ranges::copy(weights.values().subspan(layout.levels() * base.size()),
                    block.numbers.values().begin());
  blocks.push_back(std::move(block));
}

Matrix<double> additive_scores(const AdditiveModel& model, const Features& features) {
  if (!std::ranges::equal(model.blocks, features.blocks, fits)) {
    throw std::invalid_argument("the inputs have other columns than the model was fitted on");
  }
  const std::size_t outputs = model.base.size();
  Matrix<double> scores(features.rows, outputs);
  for (std::size_t row = 0; row < features.rows; ++row) {
    for (std::size_t output = 0; output < outputs; ++output) {
      scores(row, output) = model.base[output];
    }
  }
  constexpr std::array adders{add_outputs<1>, add_outputs<2>, add_outputs<3>, add_outputs<4>};
  for (std::size_t block = 0; block < model.blocks.size(); ++block) {
    for (std::size_t first = 0; first < outputs; first += adders.size()) {
      const std::size_t count = std::min(outputs - first, adders.size());
      adders[count - 1](model.blocks[block], features.blocks[block], first, scores);
    }
  }
  return scores;
}

}  // namespace gridwalk
