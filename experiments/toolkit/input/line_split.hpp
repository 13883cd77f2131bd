#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace gridwalk {

struct LineSplit {
  /// 0 if the line was not split.
  std::size_t cells = 0;
  std::size_t quotes = 0;
  /// False only if no space or tab stands beside a quote, or at either end of a cell.
  bool may_be_padded = false;
};

/// Cuts the first line at every separator, with vector instructions and with no regard for quotes.
/// It gives up where `cells` are too few, and may near the end of the text.
LineSplit split_line(std::string_view text, char separator, std::span<std::string_view> cells);

/// The lines that are not empty.
std::size_t count_lines(std::string_view text);

}  // namespace gridwalk
