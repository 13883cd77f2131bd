#include "experiments/toolkit/input/table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>
#include <utility>

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include "experiments/toolkit/input/json_records.hpp"
#include "experiments/toolkit/input/line_split.hpp"
#include "kernels/core/parallel.hpp"

namespace gridwalk {
namespace {

constexpr std::string_view not_utf8 = "is not UTF-8 text; save the file as CSV in UTF-8";

/// Counts LF, CRLF and a lone CR as one line end each.
std::size_t line_at(std::string_view text, const char* position) {
  std::size_t line = 1;
  for (const char* at = text.data(); at < position; ++at) {
    line += *at == '\n' || (*at == '\r' && at[1] != '\n') ? 1 : 0;
  }
  return line;
}

bool is_value(std::string_view cell) {
  return parse_number(cell, DecimalMark::point) || parse_number(cell, DecimalMark::comma) ||
         parse_time(cell);
}

bool is_name(std::string_view cell) {
  return !is_missing(cell) && !is_value(cell);
}

/// The header that pandas writes for columns with no names: 0, 1, 2, ...
bool counts_from_zero(std::span<const std::string_view> cells) {
  for (std::size_t column = 0; column < cells.size(); ++column) {
    if (cells[column] != std::to_string(column)) {
      return false;
    }
  }
  return cells.size() > 1;
}

bool is_header(std::span<const std::string_view> cells, TableLayout::Header header) {
  switch (header) {
    case TableLayout::Header::required:
      return std::ranges::any_of(cells, is_name) || counts_from_zero(cells);
    case TableLayout::Header::optional:
      return std::ranges::none_of(cells, is_value) || counts_from_zero(cells);
    default:
      return false;
  }
}

/// The decimal mark, if the cell is a number under only one.
std::optional<DecimalMark> mark_shown(std::string_view cell) {
  if (std::ranges::none_of(cell, [](char letter) { return letter == '.' || letter == ','; })) {
    return std::nullopt;
  }
  const bool point = parse_number(cell, DecimalMark::point).has_value();
  if (point == parse_number(cell, DecimalMark::comma).has_value()) {
    return std::nullopt;
  }
  return point ? DecimalMark::point : DecimalMark::comma;
}

/// The first mark shown in each column, and then the mark of the file if its columns agree.
std::vector<std::optional<DecimalMark>> marks_shown(Records records, std::size_t columns,
                                                    std::size_t rows) {
  std::vector<std::optional<DecimalMark>> marks(columns + 1);
  for (; rows > 0 && records.next(); --rows) {
    for (std::size_t column = 0; column < std::min(records.cells().size(), columns); ++column) {
      if (!marks[column]) {
        marks[column] = mark_shown(records.cells()[column]);
      }
    }
  }
  const bool points = std::count(marks.begin(), marks.end(), DecimalMark::point) > 0;
  const bool commas = std::count(marks.begin(), marks.end(), DecimalMark::comma) > 0;
  if (points != commas) {
    marks.back() = points ? DecimalMark::point : DecimalMark::comma;
  }
  return marks;
}

/// Whether the first row only names groups of the columns that the second names.
bool names_groups(Records records) {
  if (!records.next()) {
    return false;
  }
  // The first cell may be empty in a header too, above the numbers of the rows.
  const std::size_t names =
      records.cells().size() - std::ranges::count(records.cells().subspan(1), std::string_view());
  return records.next() && records.cells().size() > names &&
         std::ranges::all_of(records.cells(), is_name) && records.next() &&
         std::ranges::any_of(records.cells(), is_value);
}

}  // namespace

TextTable::TextTable(std::filesystem::path path, std::string text, const DataOptions& options,
                     TableLayout layout)
    : path_(std::move(path)),
      text_(is_json_file(path_) ? json_records_as_csv(path_, text) : std::move(text)),
      options_(&options),
      layout_(layout),
      separator_(find_separator(text_)) {
  read_header(layout.header == TableLayout::Header::absent ? text_
                                                           : skip_titles(text_, separator_));
  for (std::size_t column = 0; column < names_.size(); ++column) {
    by_name_[names_[column]].push_back(column);
    by_plain_name_[plain_name(names_[column])].push_back(column);
  }
}

void TextTable::read_header(std::string_view text) {
  Records first(text, separator_);
  if (layout_.header == TableLayout::Header::required && !layout_.ragged && names_groups(first)) {
    first.next();
  }
  if (!first.next()) {
    if (!first.fault().empty()) {
      fail(first.position(), first.cells().size(), first.fault());
    }
    throw UnfitTable(fmt::format("{}: the file is empty", path_.string()));
  }
  auto cells = first.cells();
  const bool named = is_header(cells, layout_.header);
  if (!named && layout_.header == TableLayout::Header::required) {
    throw UnfitTable(fmt::format("{}: line {} holds values, but a header must name the columns",
                                 path_.string(), line_at(text_, first.position())));
  }
  body_ = named ? first.rest() : text;
  while (cells.back().empty()) {
    cells = cells.first(cells.size() - 1);
  }
  for (const std::string_view cell : cells) {
    if (named && !is_utf8(cell)) {
      fail(first.position(), names_.size(), fmt::format("{} {}", quote(cell), not_utf8));
    }
    names_.push_back(named && !cell.empty() ? std::string(cell)
                                            : fmt::format("column_{}", names_.size() + 1));
  }
}

std::optional<std::size_t> TextTable::find(std::string_view name) const {
  const auto only_match = [&](const NameIndex& index,
                              const std::string& sought) -> std::optional<std::size_t> {
    const auto match = index.find(sought);
    if (match == index.end() || sought.empty()) {
      return std::nullopt;
    }
    const std::vector<std::size_t>& columns = match->second;
    if (columns.size() > 1) {
      throw InputError(fmt::format("{}: columns {} and {} are both named {}; rename one",
                                   path_.string(), columns[0] + 1, columns[1] + 1, quote(name)));
    }
    return columns[0];
  };
  const auto exact = only_match(by_name_, std::string(name));
  return exact ? exact : only_match(by_plain_name_, plain_name(name));
}

std::optional<std::size_t> TextTable::find(const Role& role) const {
  if (const auto given = options_->columns.find(role.name); given != options_->columns.end()) {
    return find(given->second);
  }
  for (const auto name : std::views::split(role.usual_names, ' ')) {
    if (const auto found = find(std::string_view(name.begin(), name.end()))) {
      return found;
    }
  }
  return std::nullopt;
}

std::size_t TextTable::column(std::string_view name, std::string_view setting) const {
  if (const auto found = find(name)) {
    return *found;
  }
  lack(fmt::format("there is no column {}, which {} names", quote(name), setting));
}

std::size_t TextTable::column(const Role& role) const {
  if (const auto given = options_->columns.find(role.name); given != options_->columns.end()) {
    return column(given->second, fmt::format("data.columns.{}", role.name));
  }
  if (const auto found = find(role)) {
    return *found;
  }
  lack(fmt::format("there is no {0} column; name it with data.columns.{0}", role.name));
}

void TextTable::lack(std::string_view what) const {
  // Then the row is somebody's record, which no message may hold.
  if (layout_.header == TableLayout::Header::required && std::ranges::any_of(names_, is_value)) {
    throw UnfitTable(
        fmt::format("{}: {}. The first row holds numbers or times, so the header may be missing",
                    path_.string(), what));
  }
  constexpr std::size_t most_listed = 20;
  std::string header;
  for (const std::string& name : names_ | std::views::take(most_listed)) {
    header += (header.empty() ? "" : ", ") + quote(name);
  }
  throw UnfitTable(fmt::format("{}: {}. The header has {}{}", path_.string(), what, header,
                               names_.size() > most_listed ? ", ..." : ""));
}

void TextTable::fail(const char* position, std::size_t column, std::string_view cause) const {
  if (is_json_file(path_) && column < names_.size()) {
    throw InputError(fmt::format("{}: record {}, key {}: {}", path_.string(),
                                 line_at(text_, position) - 1, quote(names_[column]), cause));
  }
  throw InputError(fmt::format("{}: line {}, column {}{}: {}", path_.string(),
                               line_at(text_, position), column + 1,
                               column < names_.size() ? " " + quote(names_[column]) : "", cause));
}

RowCursor TextTable::rows() const {
  return {*this, body_};
}

std::vector<RowCursor> TextTable::parts(std::size_t bytes) const {
  std::vector<RowCursor> cursors;
  for (std::string_view rest = body_; !rest.empty();) {
    std::size_t size = std::min(rest.find_first_of("\r\n", bytes), rest.size() - 1) + 1;
    if (rest.substr(0, size).contains('"')) {
      // That line end may lie within quotes. A fault ends the search; its cursor reports it.
      Records records(rest, separator_);
      while (records.next() && rest.size() - records.rest().size() < size) {
      }
      size = rest.size() - (records.fault().empty() ? records.rest().size() : 0);
    }
    cursors.push_back({*this, rest.substr(0, size)});
    rest.remove_prefix(size);
  }
  return cursors;
}

std::optional<DecimalMark> TextTable::decimal_mark(std::size_t column) const {
  const auto shown = [&](MarkSurvey& survey, std::size_t rows) {
    std::call_once(survey.done,
                   [&] { survey.marks = marks_shown({body_, separator_}, names_.size(), rows); });
    return column < names_.size() ? survey.marks[column] : std::nullopt;
  };
  constexpr std::size_t first_rows = 1'000;
  if (const auto mark = shown(first_marks_, first_rows)) {
    return mark;
  }
  const auto mark = shown(all_marks_, body_.size());
  return mark ? mark : all_marks_.marks.back();
}

RowCursor::RowCursor(const TextTable& table, std::string_view text)
    : table_(&table),
      records_(text, table.separator_),
      reach_(table.text().substr(
          0, table.text().size() - std::min(table.text().size(), short_cell_reach))),
      sure_mark_(table.options_->decimal_mark),
      likely_mark_(sure_mark_.value_or(DecimalMark::point)) {
  if (!sure_mark_ && table.separator_ == ',') {
    sure_mark_ = DecimalMark::point;
  }
}

std::size_t RowCursor::most_rows() const {
  const std::size_t least_bytes = table_->layout_.ragged ? 1 : table_->names_.size();
  return std::min(count_lines(rest()), rest().size() / least_bytes + 1);
}

void RowCursor::check_shape() const {
  const std::size_t width = table_->names_.size();
  if (!records_.fault().empty()) {
    fail(size(), records_.fault());
  }
  if (size() > 0 && size() < width && !table_->layout_.ragged) {
    const std::string_view text = table_->text_;
    const bool unended =
        records_.rest().data() == text.end() && !text.ends_with('\n') && !text.ends_with('\r');
    fail(size(), fmt::format("the row ends after {} of {} columns{}", size(), width,
                             unended ? "; the file is cut off" : ""));
  }
  if (table_->layout_.ragged && table_->layout_.header == TableLayout::Header::absent) {
    return;
  }
  for (std::size_t column = width; column < size(); ++column) {
    if (!text(column).empty()) {
      fail(column, fmt::format("the table has only {} columns; a cell that holds {:?} needs quotes",
                               width, table_->separator_));
    }
  }
}

std::string_view RowCursor::label(std::size_t column) const {
  const std::string_view cell = text(column);
  if (!is_utf8(cell)) {
    fail(column, fmt::format("{} {}", quote(cell), not_utf8));
  }
  return is_missing(cell) ? std::string_view() : cell;
}

bool RowCursor::take_plain_number(std::size_t column, double& value) const {
  const std::string_view cell = text(column);
  const bool point = likely_mark_ == DecimalMark::point;
  const fast_float::parse_options format(fast_float::chars_format::general, point ? '.' : ',');
  const auto [end, error] =
      fast_float::from_chars_advanced(cell.begin(), cell.end(), value, format);
  return error == std::errc() && end == cell.end() && std::isfinite(value) &&
         is_mark_sure(cell, column);
}

std::optional<double> RowCursor::try_number(std::size_t column) const {
  double value = 0;
  return take_short_number(column, value) || take_plain_number(column, value) ? value
                                                                              : any_number(column);
}

std::optional<double> RowCursor::any_number(std::size_t column) const {
  const std::string_view cell = text(column);
  const std::optional<DecimalMark> given = table_->options_->decimal_mark;
  if (cell.empty() || is_missing_quantity(cell)) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  const auto value = parse_number(cell, given.value_or(DecimalMark::point));
  if (given) {
    return value;
  }
  likely_mark_ = mark_shown(cell).value_or(likely_mark_);
  if (value && !may_be_thousands(cell)) {
    return value;
  }
  // Programs that write decimal commas separate with semicolons, so elsewhere 1.234 is a decimal.
  const bool has_point = cell.contains('.');
  if (value && has_point && table_->separator_ == ',') {
    return value;
  }
  const auto with_comma = parse_number(cell, DecimalMark::comma);
  if (!value || !with_comma) {
    return value ? value : with_comma;
  }
  const auto mark = table_->decimal_mark(column);
  if (!mark && (!has_point || table_->separator_ == ';')) {
    fail(column, fmt::format("{} may be {} or {}; set data.decimal_mark to \"point\" or \"comma\"",
                             quote(cell), *value, *with_comma));
  }
  return mark == DecimalMark::comma ? with_comma : value;
}

double RowCursor::longer_number(std::size_t column) const {
  if (double value = 0; take_plain_number(column, value)) {
    return value;
  }
  if (const auto value = any_number(column)) {
    return *value;
  }
  fail(column, fmt::format("{} is not a number", quote(text(column))));
}

std::size_t RowCursor::line() const {
  return line_at(table_->text_, records_.position());
}

void RowCursor::fail(std::size_t column, std::string_view cause) const {
  table_->fail(records_.position(), column, cause);
}

TextTable read_table(const std::filesystem::path& path, const DataOptions& options,
                     Sources& sources, TableLayout layout) {
  std::string text = read_text(path);
  sources.add(path, text);
  return {path, std::move(text), options, layout};
}

std::vector<std::string> for_each_file(std::span<const InputFile> files, int threads,
                                       const std::function<void(std::size_t)>& read) {
  std::vector<std::string> reasons(files.size());
  parallel_for(files.size(), threads, [&](std::size_t index) {
    try {
      read(index);
    } catch (const UnfitTable& unfit) {
      if (files[index].named) {
        throw;
      }
      reasons[index] = unfit.what();
    }
  });
  std::erase(reasons, "");
  if (!files.empty() && reasons.size() == files.size()) {
    throw InputError(files.size() == 1 ? reasons[0]
                                       : fmt::format("none of the {} files fits. The first is {}",
                                                     files.size(), reasons[0]));
  }
  return reasons;
}

std::vector<std::string> for_each_table(
    std::span<const InputFile> files, const DataOptions& options, Sources& sources, int threads,
    const std::function<void(std::size_t, const TextTable&)>& read, TableLayout layout) {
  return for_each_file(files, threads, [&](std::size_t index) {
    const TextTable table(files[index].path, read_text(files[index].path), options, layout);
    read(index, table);
    sources.add(table.path(), table.text());
  });
}

}  // namespace gridwalk
