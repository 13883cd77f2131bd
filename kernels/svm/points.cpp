#include "kernels/svm/points.hpp"

#include "kernels/core/levels.hpp"

namespace gridwalk::svm {
namespace {

Points::Block arrange(const FeatureBlock& source, std::span<const std::uint32_t> rows) {
  constexpr std::uint32_t none = ~0U;
  constexpr std::size_t tile = Points::tile;
  Points::Block block{.variables = source.layout.variables(),
                      .number_columns = source.layout.numbers};
  std::vector<std::uint32_t> place_of_entry(source.entries(), none);
  std::vector<std::uint32_t> entries;
  for (const std::uint32_t row : rows) {
    std::uint32_t& place = place_of_entry[source.entry_of_row[row]];
    if (place == none) {
      place = entries.size();
      entries.push_back(source.entry_of_row[row]);
    }
    block.entry_of_point.push_back(place);
  }
  // Looking a distance up costs about as much as working it out for this many inputs.
  constexpr std::size_t look_up_cost = 12;
  const std::size_t inputs = block.variables + block.number_columns;
  if ((rows.size() - entries.size()) * inputs <= look_up_cost * rows.size()) {
    block.entry_of_point.clear();
    entries.clear();
    for (const std::uint32_t row : rows) {
      entries.push_back(source.entry_of_row[row]);
    }
  }

  block.ones.resize(Points::padded(entries.size()));
  block.levels.resize(block.ones.size() * block.variables);
  block.numbers.resize(block.ones.size() * block.number_columns);
  const LevelReader reader(source);
  std::vector<std::uint32_t> levels(block.variables);
  for (std::size_t place = 0; place < entries.size(); ++place) {
    const auto index = [&](std::size_t column, std::size_t columns) {
      return (place / tile * columns + column) * tile + place % tile;
    };
    reader.read(entries[place], levels);
    for (std::size_t variable = 0; variable < levels.size(); ++variable) {
      const bool is_seen = levels[variable] < source.layout.levels();
      block.levels[index(variable, levels.size())] = is_seen ? levels[variable] : none;
      block.ones[place] += is_seen ? 1 : 0;
    }
    for (std::size_t number = 0; number < block.number_columns; ++number) {
      block.numbers[index(number, block.number_columns)] = source.numbers(entries[place], number);
    }
  }
  return block;
}

}  // namespace

Points::Points(const Features& features, std::span<const std::uint32_t> rows) : count(rows.size()) {
  for (const FeatureBlock& block : features.blocks) {
    blocks.push_back(arrange(block, rows));
  }
}

}  // namespace gridwalk::svm
