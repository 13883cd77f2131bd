#include "engine/report/render.hpp"

#include <algorithm>
#include <cmath>

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "engine/report/columns.hpp"
#include "engine/report/console.hpp"

namespace gridwalk {
namespace {

/// A spreadsheet would run such a cell.
bool is_formula(const std::string& text) {
  double number = 0;
  return text.find_first_of("=+-@\t\r") == 0 && !absl::SimpleAtod(text, &number);
}

std::string csv_text(const std::string& cell) {
  // Other separators are quoted too, lest a spreadsheet set to one of them split the cell.
  if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) {
    return cell;
  }
  return '"' + absl::StrReplaceAll(cell, {{"\"", "\"\""}}) + '"';
}

std::string escaped(const std::string& text, Format format) {
  switch (format) {
    case Format::csv:
      return csv_text(is_formula(text) ? "'" + text : text);
    case Format::csv_for_programs:
      return csv_text(text);
    case Format::json:
      return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    case Format::markdown:
      return absl::StrReplaceAll(printable(text), {{"\\", "\\\\"},
                                                   {"|", "\\|"},
                                                   {"*", "\\*"},
                                                   {"`", "\\`"},
                                                   {"[", "\\["},
                                                   {"<", "&lt;"},
                                                   {"&", "&amp;"}});
    case Format::latex:
      return absl::StrReplaceAll(printable(text), {{"\\", "\\textbackslash{}"},
                                                   {"~", "\\textasciitilde{}"},
                                                   {"^", "\\textasciicircum{}"},
                                                   {"<", "\\textless{}"},
                                                   {">", "\\textgreater{}"},
                                                   {"|", "\\textbar{}"},
                                                   {"µ", "\\textmu{}"},
                                                   {"[", "{[}"},
                                                   {"&", "\\&"},
                                                   {"%", "\\%"},
                                                   {"$", "\\$"},
                                                   {"#", "\\#"},
                                                   {"_", "\\_"},
                                                   {"{", "\\{"},
                                                   {"}", "\\}"}});
    default:
      return printable(text);
  }
}

struct CellText {
  Format format;

  std::string operator()(const std::string& text) const { return escaped(text, format); }
  std::string operator()(std::integral auto whole) const { return fmt::to_string(whole); }

  std::string operator()(double real) const {
    if (format == Format::json && !std::isfinite(real)) {
      return "null";
    }
    if (std::isnan(real)) {
      return "";
    }
    if (format == Format::csv || format == Format::csv_for_programs || format == Format::json) {
      return fmt::to_string(real);
    }
    return std::abs(real) >= 1e5 && std::abs(real) < 1e15 ? fmt::format("{:.0f}", real)
                                                          : fmt::format("{:.5g}", real);
  }
};

Texts row_of(const Table& table, std::size_t row, Format format) {
  Texts cells;
  cells.reserve(table.columns.size());
  for (const Column& column : table.columns) {
    cells.push_back(
        std::visit([&](const auto& list) { return CellText{format}(list[row]); }, column.cells));
  }
  return cells;
}

Texts header_of(const Table& table, Format format) {
  Texts names;
  for (const Column& column : table.columns) {
    names.push_back(escaped(column.name, format));
  }
  return names;
}

void render_json(std::ostream& out, const Table& table) {
  const Texts names = header_of(table, Format::json);
  out << '[';
  for (std::size_t row = 0; row < table.rows(); ++row) {
    Texts members = row_of(table, row, Format::json);
    for (std::size_t column = 0; column < names.size(); ++column) {
      members[column].insert(0, names[column] + ": ");
    }
    out << fmt::format("{}\n  {{{}}}", row > 0 ? "," : "", fmt::join(members, ", "));
  }
  out << "\n]\n";
}

std::size_t code_points(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

/// A column of numbers, with or without units, lines up on the right.
bool aligns_right(const Column& column) {
  for (std::size_t row = 0; column.is_text() && row < column.size(); ++row) {
    const std::string cell = text_at(column, row);
    if (!cell.empty() && cell.find_first_of("+-0123456789") != 0) {
      return false;
    }
  }
  return true;
}

Texts alignments(const Table& table, const char* left, const char* right) {
  Texts marks;
  for (const Column& column : table.columns) {
    marks.emplace_back(aligns_right(column) ? right : left);
  }
  return marks;
}

void render_aligned(std::ostream& out, const Table& table) {
  std::vector<Texts> lines{header_of(table, Format::table)};
  for (std::size_t row = 0; row < table.rows(); ++row) {
    lines.push_back(row_of(table, row, Format::table));
  }
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    std::size_t width = 0;
    for (const Texts& line : lines) {
      width = std::max(width, code_points(line[column]));
    }
    const bool right = aligns_right(table.columns[column]);
    for (Texts& line : lines) {
      std::string& cell = line[column];
      cell.insert(right ? 0 : cell.size(), width - code_points(cell), ' ');
    }
  }
  for (const Texts& line : lines) {
    const std::string text = fmt::to_string(fmt::join(line, "  "));
    out << text.substr(0, text.find_last_not_of(' ') + 1) << '\n';
  }
}

struct Delimiters {
  std::string_view start;
  std::string_view between;
  std::string_view end;
  std::string rule;  ///< Below the header.
};

void render_delimited(std::ostream& out, const Table& table, Format format,
                      const Delimiters& marks) {
  const auto line = [&](const Texts& cells) {
    // Readers skip an empty line, so a lone empty cell needs its quotes.
    out << (cells.size() == 1 && cells.front().empty() && marks.between == "," ? "\"\"" : "");
    out << fmt::format("{}{}{}\n", marks.start, fmt::join(cells, marks.between), marks.end);
  };
  line(header_of(table, format));
  out << marks.rule;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    line(row_of(table, row, format));
  }
}

}  // namespace

void render(std::ostream& out, const Table& table, Format format) {
  switch (format) {
    case Format::table:
      render_aligned(out, table);
      break;
    case Format::json:
      render_json(out, table);
      break;
    case Format::csv:
    case Format::csv_for_programs:
      render_delimited(out, table, format, {"", ",", ""});
      break;
    case Format::markdown:
      render_delimited(out, table, format,
                       {"| ", " | ", " |",
                        fmt::format("|{}|\n", fmt::join(alignments(table, "---", "---:"), "|"))});
      break;
    case Format::latex:
      out << fmt::format("\\begin{{tabular}}{{{}}}\n\\hline\n",
                         fmt::join(alignments(table, "l", "r"), ""));
      render_delimited(out, table, format, {"", " & ", " \\\\", "\\hline\n"});
      out << "\\hline\n\\end{tabular}\n";
      break;
  }
}

void render_caption(std::ostream& out, const std::string& text, Format format) {
  // Markdown and LaTeX need an empty line to end a paragraph.
  const char* gap = format == Format::table ? "" : "\n";
  out << gap << escaped(text, format) << '\n' << gap;
}

void render_captioned(std::ostream& out, const Table& table, const std::string& caption,
                      Format format) {
  if (format != Format::latex) {
    render_caption(out, caption, format);
    render(out, table, format);
    return;
  }
  out << "\\begin{table}[htbp]\n\\centering\\footnotesize\n\\caption{" << escaped(caption, format)
      << "}\n";
  render(out, table, format);
  out << "\\end{table}\n";
}

void render_list(std::ostream& out, const Table& table, Format format) {
  if (format != Format::markdown && format != Format::latex) {
    render(out, table, format);
    return;
  }
  out << (format == Format::latex ? "\\begin{description}\n" : "");
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const Texts cells = row_of(table, row, format);
    out << (format == Format::latex ? fmt::format("\\item[{}] {}\n", cells.at(0), cells.at(1))
                                    : fmt::format("- **{}:** {}\n", cells.at(0), cells.at(1)));
  }
  out << (format == Format::latex ? "\\end{description}\n" : "");
}

}  // namespace gridwalk
