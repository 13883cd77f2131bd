#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gridwalk {

/// A name in lower case, without spaces and punctuation: "Heart Rate" and "heart_rate" are one.
std::string plain_name(std::string_view name);

/// A cell for a message: in quotes, escaped, and cut short.
std::string quote(std::string_view cell);

/// Empty, or NA in one of its usual spellings.
bool is_missing(std::string_view cell);
/// Also "none", "-", "?" and ".", which are no number or time but may well name a category.
bool is_missing_quantity(std::string_view cell);

enum class DecimalMark { point, comma };

/// A finite number with that decimal mark. The other mark or a space may group its thousands.
std::optional<double> parse_number(std::string_view cell, DecimalMark mark);

}  // namespace gridwalk
