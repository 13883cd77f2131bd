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

/// A table below its caption. In LaTeX the two float together.
void render_captioned(std::ostream& out, const Table& table, const std::string& caption,
                      Format format);

/// A table of terms and sentences. Markdown and LaTeX get a list, whose lines can wrap.
void render_list(std::ostream& out, const Table& table, Format format);

}  // namespace gridwalk
