#include "experiments/toolkit/input/records.hpp"

#include <algorithm>
#include <map>

#include <boost/spirit/home/x3.hpp>

#include "experiments/toolkit/input/line_split.hpp"

namespace gridwalk {
namespace {

namespace x3 = boost::spirit::x3;

/// Whether the records so far show the file's layout. Fewer do in a very wide table.
bool seen_enough(std::size_t seen, std::string_view text, const Records& records) {
  constexpr std::size_t many_bytes = std::size_t{1} << 20U;
  return seen >= (text.size() - records.rest().size() > many_bytes ? 10 : 100);
}

std::string_view trim_end(const char* begin, const char* end) {
  while (end != begin && (end[-1] == ' ' || end[-1] == '\t')) {
    --end;
  }
  return {begin, end};
}

std::string_view trim(std::string_view cell) {
  while (!cell.empty() && (cell[0] == ' ' || cell[0] == '\t')) {
    cell.remove_prefix(1);
  }
  return trim_end(cell.data(), cell.data() + cell.size());
}

void skip_padding(const char*& at, const char* end, char separator) {
  x3::parse(at, end, *((x3::lit(' ') | '\t') - separator));
}

/// Higher the more records the separator cuts, and the more of them into equally many cells.
std::size_t evenness(std::string_view text, char separator) {
  std::map<std::size_t, std::size_t> records_of_width;
  std::size_t cut = 0;
  std::size_t alike = 0;
  Records records(text, separator);
  for (std::size_t seen = 0; !seen_enough(seen, text, records); ++seen) {
    const bool whole = records.next();
    if (records.cells().size() > 1) {
      ++cut;
      alike = std::max(alike, ++records_of_width[records.cells().size()]);
    }
    if (!whole) {
      break;
    }
  }
  return cut + alike;
}

struct RecordShape {
  const char* position;
  std::size_t filled;
  /// The cells up to the last that is filled.
  std::size_t extent;
  bool commented;
};

RecordShape shape_of(const Records& records) {
  const auto cells = records.cells();
  RecordShape shape{records.position(), 0, 0, cells[0].starts_with('#')};
  for (std::size_t column = 0; column < cells.size(); ++column) {
    if (!cells[column].empty()) {
      ++shape.filled;
      shape.extent = column + 1;
    }
  }
  return shape;
}

}  // namespace

bool Records::next() {
  while (true) {
    while (!rest_.empty() && (rest_[0] == '\n' || rest_[0] == '\r')) {
      rest_.remove_prefix(1);
    }
    count_ = 0;
    if (rest_.empty() || !(split_plain_line() || split_record())) {
      return false;
    }
    if (!cells_[0].empty() || !std::ranges::all_of(cells(), &std::string_view::empty)) {
      return true;
    }
  }
}

/// Most records are one line, in which quotes stand only around whole cells.
bool Records::split_plain_line() {
  const LineSplit line = split_line(rest_.substr(0, most_record_bytes), separator_, cells_);
  if (line.cells == 0) {
    return false;
  }
  const char* const end = cells_[line.cells - 1].end();
  std::size_t inner_quotes = line.quotes;
  if (line.may_be_padded || line.quotes > 0) {
    const auto bare = [&](std::string_view cell) { return line.may_be_padded ? trim(cell) : cell; };
    for (std::string_view& cell : std::span(cells_).first(line.cells)) {
      cell = bare(cell);
      if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') {
        cell = bare({cell.data() + 1, cell.size() - 2});
        inner_quotes -= 2;
      }
    }
  }
  if (inner_quotes > 0) {
    return false;
  }
  count_ = line.cells;
  position_ = rest_.data();
  rest_.remove_prefix(end + 1 - position_);
  return true;
}

bool Records::split_record() {
  unescaped_.clear();
  position_ = rest_.data();
  const char separator = separator_;
  const auto bare = *(~x3::char_(separator) - '\n' - '\r');
  const char* const end = position_ + std::min(rest_.size(), most_record_bytes + 1);
  const char* at = position_;
  do {
    if (count_ == cells_.size()) {
      if (count_ == most_columns) {
        fault_ = "the row has more than the limit of 100,000 columns";
        return false;
      }
      cells_.emplace_back();
    }
    skip_padding(at, end, separator);
    const char* const start = at;
    if (at != end && *at == '"') {
      const char* after = at;  // `at` stays in a register if its address is never taken
      if (!take_quoted(after, end, cells_[count_])) {
        return false;
      }
      at = after;
    } else {
      x3::parse(at, end, bare);
      cells_[count_] = trim_end(start, at);
    }
    ++count_;
  } while (x3::parse(at, end, x3::lit(separator)));
  if (static_cast<std::size_t>(at - position_) > most_record_bytes) {
    --count_;
    fault_ = "the row is longer than the limit of 16 MiB";
    return false;
  }
  rest_.remove_prefix(at - position_ + (at == end ? 0 : 1));
  return true;
}

bool Records::take_quoted(const char*& at, const char* end, std::string_view& cell) {
  const char* const start = at + 1;
  if (!x3::parse(at, end, '"' >> *(~x3::char_('"') | "\"\"") >> '"')) {
    fault_ = "a quote opens and never closes; the file may be cut off";
    return false;
  }
  cell = trim({start, at - 1});
  skip_padding(at, end, separator_);
  if (at != end && *at != separator_ && *at != '\n' && *at != '\r') {
    fault_ = "text follows a closing quote; a quote within quotes must be doubled";
    return false;
  }
  if (cell.contains('"')) {
    std::string& text = unescaped_.emplace_front();
    for (std::size_t index = 0; index < cell.size(); index += cell[index] == '"' ? 2 : 1) {
      text += cell[index];
    }
    cell = text;
  }
  return true;
}

char find_separator(std::string_view text) {
  // A tie goes to the earlier one, since a comma is also a decimal mark. A file of one column
  // is taken as comma-separated.
  char best = ',';
  std::size_t best_score = 0;
  for (const char separator : {'\t', ';', '|', ','}) {
    if (const std::size_t score = evenness(text, separator); score > best_score) {
      best = separator;
      best_score = score;
    }
  }
  return best;
}

std::string_view skip_titles(std::string_view text, char separator) {
  std::vector<RecordShape> shapes;
  for (Records records(text, separator);
       !seen_enough(shapes.size(), text, records) && records.next();) {
    shapes.push_back(shape_of(records));
  }
  if (shapes.empty()) {
    return text;
  }
  // The table is as wide as most of the later rows, which are past any title.
  std::vector<std::size_t> extents;
  for (std::size_t index = shapes.size() / 2; index < shapes.size(); ++index) {
    extents.push_back(shapes[index].extent);
  }
  std::ranges::sort(extents);
  const std::size_t width = extents[extents.size() / 2];
  const auto first = std::ranges::find_if(shapes, [&](const RecordShape& shape) {
    const bool spans_table = shape.extent >= width && shape.filled + 1 >= width;
    return spans_table || (!shape.commented && 2 * shape.filled > width);
  });
  return first == shapes.end() ? text : text.substr(first->position - text.data());
}

}  // namespace gridwalk
