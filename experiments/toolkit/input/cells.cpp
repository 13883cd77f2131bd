#include "experiments/toolkit/input/cells.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <span>

#include <fmt/format.h>

namespace gridwalk {
namespace {

using namespace std::string_view_literals;

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

bool is_one_of(std::string_view cell, std::span<const std::string_view> lower_case_words) {
  return std::ranges::any_of(lower_case_words, [&](std::string_view word) {
    return std::ranges::equal(cell, word, {}, lower);
  });
}

/// Removes the first of `prefixes` that the text starts with.
bool take_any(std::string_view& text, std::initializer_list<std::string_view> prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (text.starts_with(prefix)) {
      text.remove_prefix(prefix.size());
      return true;
    }
  }
  return false;
}

std::string_view take_digits(std::string_view& text) {
  const auto digits = text.substr(0, std::ranges::find_if_not(text, is_digit) - text.begin());
  text.remove_prefix(digits.size());
  return digits;
}

std::optional<double> parse_plain(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || !std::isfinite(value)) {
    return std::nullopt;
  }
  return value;
}

}  // namespace

std::string plain_name(std::string_view name) {
  std::string plain;
  for (const char written : name) {
    const char letter = lower(written);
    const bool beyond_ascii = static_cast<unsigned char>(letter) >= 0x80;
    if (is_digit(letter) || (letter >= 'a' && letter <= 'z') || beyond_ascii) {
      plain += letter;
    }
  }
  return plain;
}

std::string quote(std::string_view cell) {
  constexpr std::size_t longest = 40;
  return fmt::format("{:?}{}", cell.substr(0, longest), cell.size() > longest ? "..." : "");
}

bool is_missing(std::string_view cell) {
  static constexpr std::array spellings{""sv,    "na"sv,   "n/a"sv,  "nan"sv, "-nan"sv,
                                        "nat"sv, "null"sv, "#n/a"sv, "<na>"sv};
  // "Nat" and "Nan" are also people, so only the spellings of programs count for those.
  return cell.size() <= 4 && is_one_of(cell, spellings) && cell != "Nat" && cell != "Nan";
}

bool is_missing_quantity(std::string_view cell) {
  static constexpr std::array spellings{"none"sv, "nan"sv, "-"sv, "--"sv, "?"sv, "."sv};
  return is_missing(cell) || is_one_of(cell, spellings);
}

std::optional<double> parse_number(std::string_view cell, DecimalMark mark) {
  const bool point = mark == DecimalMark::point;
  if (const auto value = point ? parse_plain(cell) : std::nullopt) {
    return value;
  }
  std::string plain = take_any(cell, {"-", "\u2212"}) ? "-" : "";
  if (plain.empty()) {
    take_any(cell, {"+"});
  }
  const std::string_view leading = take_digits(cell);
  plain += leading;
  const bool may_group = !leading.empty() && leading.size() <= 3 && leading[0] != '0';
  while (take_any(cell, {point ? "," : ".", " ", "\u00a0", "\u202f"})) {
    const std::string_view group = take_digits(cell);
    if (!may_group || group.size() != 3) {
      return std::nullopt;
    }
    plain += group;
  }
  if (take_any(cell, {point ? "." : ","})) {
    plain += '.';
  } else if (leading.empty()) {
    return std::nullopt;
  }
  return parse_plain(plain.append(cell));
}

}  // namespace gridwalk
