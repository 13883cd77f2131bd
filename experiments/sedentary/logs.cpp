#include "experiments/sedentary/logs.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <utility>

#include <fmt/ranges.h>

namespace gridwalk::sedentary {
namespace {

using Words = std::map<std::string, std::uint32_t, std::less<>>;

std::uint32_t read_spelled_code(const RowCursor& row, std::size_t column,
                                std::span<const std::string_view> names, const Words& other_words) {
  const std::string_view cell = row.text(column);
  const std::string word = plain_name(cell);
  if (const auto name = std::ranges::find(names, word); name != names.end()) {
    return name - names.begin();
  }
  if (const auto other = other_words.find(word); other != other_words.end()) {
    return other->second;
  }
  const double number = row.try_number(column).value_or(-1);
  if (std::isnan(number)) {
    return no_code;
  }
  if (number < 0 || number > 3 || number != std::trunc(number)) {
    row.fail(column, fmt::format("{} is none of {}, nor their codes 0 to 3", quote(cell),
                                 fmt::join(names, ", ")));
  }
  return static_cast<std::uint32_t>(number);
}

std::uint32_t read_code(const RowCursor& row, std::size_t column,
                        std::span<const std::string_view> names, const Words& other_words) {
  const std::string_view cell = row.text(column);
  const bool is_code = cell.size() == 1 && cell[0] >= '0' && cell[0] <= '3';
  return is_code ? cell[0] - '0' : read_spelled_code(row, column, names, other_words);
}

}  // namespace

std::uint32_t read_activity(const RowCursor& row, std::size_t column) {
  // Android's and Apple's words. A ride is sat through, and cycling counts as running.
  static const Words other_words{{"still", 0},     {"sitting", 0},   {"lying", 0},
                                 {"sedentary", 0}, {"invehicle", 0}, {"automotive", 0},
                                 {"walk", 1},      {"onfoot", 1},    {"run", 2},
                                 {"onbicycle", 2}, {"cycling", 2},   {"tilting", 3}};
  return read_code(row, column, activity_names, other_words);
}

std::uint32_t read_audio(const RowCursor& row, std::size_t column) {
  static const Words no_other_words;
  return read_code(row, column, audio_names, no_other_words);
}

CategoryCounter::CategoryCounter(std::span<const std::string_view> names) : keeps_order_(true) {
  for (const std::string_view name : names) {
    names_.code(name);
  }
}

void CategoryCounter::add(Minute minute, std::string_view name) {
  if (!name.empty()) {
    add(minute, names_.code(name));
  }
}

CategoryLog CategoryCounter::finish() {
  if (!keeps_order_) {
    const std::vector<std::uint32_t> sorted_code = names_.sort();
    for (Tally& tally : tallies_) {
      tally.code = sorted_code[tally.code];
    }
  }
  const auto key = [](const Tally& tally) { return std::pair(tally.minute, tally.code); };
  if (std::ranges::adjacent_find(tallies_, std::greater_equal(), key) == tallies_.end()) {
    tallies_.shrink_to_fit();
    return {names_.names(), std::move(tallies_)};
  }
  if (!std::ranges::is_sorted(tallies_, {}, &Tally::minute)) {
    std::ranges::stable_sort(tallies_, {}, &Tally::minute);  // quick on nearly sorted tallies
  }
  for (auto first = tallies_.begin(); first != tallies_.end();) {
    const auto last = std::find_if(first, tallies_.end(),
                                   [&](const Tally& next) { return next.minute != first->minute; });
    std::ranges::sort(first, last, {}, &Tally::code);
    first = last;
  }
  CategoryLog log{.names = names_.names()};
  log.tallies.reserve(tallies_.size());
  for (const Tally& tally : tallies_) {
    if (!log.tallies.empty() && key(log.tallies.back()) == key(tally)) {
      log.tallies.back().count += tally.count;
    } else {
      log.tallies.push_back(tally);
    }
  }
  log.tallies.shrink_to_fit();
  return log;
}

}  // namespace gridwalk::sedentary
