#include "experiments/toolkit/input/id_columns.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "experiments/toolkit/input/participants.hpp"

namespace gridwalk {
namespace {

bool numbers_look_like_ids(std::string_view name, std::span<const double> numbers) {
  const auto breaks_count = [](double value, double next) { return next != value + 1; };
  const auto is_whole = [](double value) {
    return std::isnan(value) || value == std::trunc(value);
  };
  return std::ranges::adjacent_find(numbers, breaks_count) == numbers.end() ||
         (is_named_like_id(name) && std::ranges::all_of(numbers, is_whole));
}

}  // namespace

std::optional<std::string> note_if_id(const std::string& name, std::span<const double> numbers,
                                      std::size_t levels, std::size_t rows) {
  if (rows < fewest_telling_rows ||
      !(numbers.empty() ? 2 * levels > rows : numbers_look_like_ids(name, numbers))) {
    return std::nullopt;
  }
  return fmt::format("Input {} looks like an id; if it is, list it in data.ignore.", quote(name));
}

void note_ids(std::span<const FrameColumn> inputs, std::size_t rows, Texts& notes) {
  for (const FrameColumn& input : inputs) {
    if (const auto note = note_if_id(input.name, input.numbers, input.levels.size(), rows)) {
      notes.push_back(*note);
    }
  }
}

}  // namespace gridwalk
