#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

/// Cells of a few bytes, taken as whole words: a loop over letters would mispredict each cell's
/// end.

namespace gridwalk {

/// So many bytes from the start of a cell must be readable, however short it is.
inline constexpr std::size_t short_cell_reach = 16;

inline std::uint64_t word_at(const char* letters) {
  std::uint64_t word = 0;
  std::memcpy(&word, letters, sizeof word);
  return word;
}

/// Reads up to eight digits and marks, after a minus or none; false for anything else. Both the
/// digits and the power of ten are exact, so their quotient is the nearest double.
inline bool read_short_number(std::string_view cell, char mark, double& value) {
  constexpr std::uint64_t each_byte = 0x0101'0101'0101'0101;
  static constexpr std::array<double, 8> powers{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
  static constexpr std::array<double, 2> sign_factors{1, -1};
  const std::size_t signs = static_cast<char>(word_at(cell.begin())) == '-' ? 1 : 0;
  const std::size_t length = cell.size() - signs;
  if (length - 1 >= 8) {
    return false;
  }
  // The last digit goes to the highest byte, with zeros before the first.
  std::uint64_t digits = (word_at(cell.begin() + signs) ^ '0' * each_byte) << (64 - 8 * length);
  const std::uint64_t others = ((digits + (0x80 - 10) * each_byte) | digits) & 0x80 * each_byte;
  std::size_t decimals = 0;
  if (others != 0) {
    const unsigned shift = std::countr_zero(others) - 7;
    if ((others & (others - 1)) != 0 || static_cast<char>(digits >> shift) != (mark ^ '0') ||
        length == 1) {
      return false;
    }
    const std::uint64_t before = (std::uint64_t{1} << shift) - 1;
    digits = (digits & before) << 8U | (digits & ~before << 8U);
    decimals = 7 - shift / 8;
  }
  digits = (digits * 10 + (digits >> 8U)) & 0x00ff'00ff'00ff'00ff;
  digits = (digits * 100 + (digits >> 16U)) & 0x0000'ffff'0000'ffff;
  const auto whole = static_cast<std::uint32_t>(digits * 10'000 + (digits >> 32U));
  const double signed_whole = whole * sign_factors[signs];
  value = others == 0 ? signed_whole : signed_whole / powers[decimals];
  return true;
}

using ShortKey = std::pair<std::uint64_t, std::uint64_t>;

/// The letters and the length of a cell that is shorter than the reach.
inline ShortKey short_key(std::string_view cell) {
  static constexpr auto masks = [] {
    std::array<char, 2 * short_cell_reach> bytes{};
    std::fill_n(bytes.begin(), short_cell_reach, '\xff');
    return bytes;
  }();
  const char* const mask = &masks[short_cell_reach - cell.size()];
  return {word_at(cell.begin()) & word_at(mask),
          (word_at(cell.begin() + 8) & word_at(mask + 8)) | cell.size() << 56U};
}

}  // namespace gridwalk
