#include "experiments/toolkit/input/line_split.hpp"

#include <bit>
#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "experiments/toolkit/input/line_split.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gridwalk::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Letters = hn::CappedTag<std::uint8_t, 64>;

HWY_INLINE hn::Vec<Letters> load_letters(const char* at) {
  return hn::LoadU(Letters(), reinterpret_cast<const std::uint8_t*>(at));
}

/// A bit for each lane that holds the letter.
HWY_INLINE std::uint64_t places_of(char letter, hn::Vec<Letters> letters) {
  std::uint64_t bits = 0;
  hn::StoreMaskBits(Letters(), hn::Eq(letters, hn::Set(Letters(), letter)),
                    reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

LineSplit split(std::string_view text, char separator, std::span<std::string_view> cells) {
  const std::size_t lanes = hn::Lanes(Letters());
  const std::uint64_t outer_lanes = 1U | std::uint64_t{1} << (lanes - 1);
  std::size_t found = 0;
  std::size_t all_quotes = 0;
  std::uint64_t padding = 0;
  const char* start = text.data();
  for (; text.size() >= lanes; text.remove_prefix(lanes)) {
    const auto letters = load_letters(text.begin());
    const std::uint64_t ends = places_of('\n', letters) | places_of('\r', letters);
    const std::uint64_t in_line = ends ^ (ends - 1);
    std::uint64_t breaks = (places_of(separator, letters) | ends) & in_line;
    if (found + std::popcount(breaks) > cells.size()) {
      break;
    }
    const std::uint64_t quotes = places_of('"', letters) & in_line;
    const std::uint64_t blanks = (places_of(' ', letters) | places_of('\t', letters)) & ~breaks;
    const std::uint64_t edges = breaks | quotes;
    all_quotes += std::popcount(quotes);
    padding |= blanks & in_line & (edges << 1U | edges >> 1U | outer_lanes);
    for (; breaks != 0; breaks &= breaks - 1) {
      const char* const stop = text.data() + std::countr_zero(breaks);
      cells[found++] = {start, stop};
      start = stop + 1;
    }
    if (ends != 0) {
      return {found, all_quotes, padding != 0};
    }
  }
  return {};
}

std::size_t count(std::string_view text) {
  const std::size_t lanes = hn::Lanes(Letters());
  const auto is_end = [](char letter) { return letter == '\n' || letter == '\r'; };
  std::size_t lines = 0;
  for (; text.size() > lanes; text.remove_prefix(lanes)) {
    const auto letters = load_letters(text.begin());
    const auto next = load_letters(text.begin() + 1);
    lines += std::popcount((places_of('\n', next) | places_of('\r', next)) &
                           ~(places_of('\n', letters) | places_of('\r', letters)));
  }
  for (; !text.empty(); text.remove_prefix(1)) {
    lines += !is_end(text[0]) && (text.size() == 1 || is_end(text[1])) ? 1 : 0;
  }
  return lines;
}

}  // namespace
}  // namespace gridwalk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridwalk {

HWY_EXPORT(split);
HWY_EXPORT(count);

LineSplit split_line(std::string_view text, char separator, std::span<std::string_view> cells) {
  return HWY_DYNAMIC_DISPATCH(split)(text, separator, cells);
}

std::size_t count_lines(std::string_view text) {
  return HWY_DYNAMIC_DISPATCH(count)(text);
}

}  // namespace gridwalk
#endif
