#pragma once

#include <ostream>

#include "engine/study/table.hpp"

namespace gridwalk {

enum class Format {
  table,
  csv,
  /// With no mark on text that a spreadsheet would run, as a program must see it unchanged.
  csv_for_programs,
  json,
  markdown,
  latex
};

/// CSV and JSON keep every digit; the forms for reading keep five. In each, text stays text.
void render(std::ostream& out, const Table& table, Format format);

/// A line of prose above or below a table, in one of the forms for reading.
void render_caption(std::ostream& out, const std::string& text, Format format);

}  // namespace gridwalk
