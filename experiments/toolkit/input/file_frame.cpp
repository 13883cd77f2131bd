#include "experiments/toolkit/input/file_frame.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "experiments/toolkit/input/huge_pages.hpp"
#include "kernels/core/matrix.hpp"
#include "kernels/core/parallel.hpp"

namespace gridwalk {
namespace {

using As = ColumnPlan::As;

enum class Content { nothing, numbers, words };

struct Evidence {
  int numbers = 0;
  int fractions = 0;
  int words = 0;

  void add(std::optional<double> value) {
    words += value ? 0 : 1;
    numbers += value && !std::isnan(*value) ? 1 : 0;
    fractions += value && std::abs(*value - std::trunc(*value)) > 0 ? 1 : 0;
  }

  /// Whether more cells, up to `enough`, could not change the verdict.
  bool is_settled(int enough) const {
    return numbers + words >= enough || 2 * numbers > enough || 10 * fractions > enough;
  }

  /// Categories are seldom fractions, so even a few tell of measurements that are written oddly.
  Content verdict() const {
    if (numbers + words == 0) {
      return Content::nothing;
    }
    return numbers > words || 10 * fractions > words ? Content::numbers : Content::words;
  }
};

/// As has 6.4% or 71.5 kg. Whole numbers, as in 10 mg, may well be categories.
bool is_fraction_with_unit(std::string_view cell) {
  const std::size_t mark = cell.find_first_not_of("-0123456789");
  if (mark == 0 || mark == std::string_view::npos || (cell[mark] != '.' && cell[mark] != ',')) {
    return false;
  }
  const std::size_t unit = cell.find_first_not_of("0123456789", mark + 1);
  constexpr std::size_t longest_unit = 5;
  return unit > mark + 1 && unit != std::string_view::npos && cell.size() - unit <= longest_unit &&
         cell.find_first_of("0123456789+", unit) == std::string_view::npos;
}

/// What each column holds, by its plan or else by its first filled cells.
std::vector<Content> survey(const TextTable& table, const std::vector<ColumnPlan>& columns) {
  constexpr int enough_cells = 200;
  std::vector<Evidence> evidence(columns.size());
  std::vector<std::size_t> open;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (columns[index].as == As::numbers) {
      evidence[index].numbers = 1;
    } else if (columns[index].as == As::categories) {
      evidence[index].words = 1;
    } else {
      open.push_back(index);
    }
  }
  for (RowCursor row = table.rows(); !open.empty() && row.next();) {
    std::erase_if(open, [&](std::size_t index) {
      const std::size_t column = columns[index].column;
      const auto value = row.try_number(column);
      evidence[index].add(value);
      evidence[index].fractions += !value && is_fraction_with_unit(row.text(column)) ? 1 : 0;
      return evidence[index].is_settled(enough_cells);
    });
  }
  std::vector<Content> contents(columns.size());
  std::ranges::transform(evidence, contents.begin(), &Evidence::verdict);
  return contents;
}

/// Spreadsheets, R and Python each spell truth in their own letter case.
std::string_view category_in(const RowCursor& row, std::size_t column) {
  const std::string_view label = row.label(column);
  if (label == "TRUE" || label == "True") {
    return "true";
  }
  return label == "FALSE" || label == "False" ? "false" : label;
}

[[noreturn]] void refuse_stray_word(const RowCursor& row, std::size_t column) {
  if (is_fraction_with_unit(row.text(column))) {
    row.fail(column, fmt::format("{} is not a number; remove the unit, or list the column in "
                                 "data.categorical",
                                 quote(row.text(column))));
  }
  row.fail(column, fmt::format("{} is not a number, as others in this column are; correct it, or "
                               "list the column in data.categorical",
                               quote(row.text(column))));
}

double number_among_numbers(const RowCursor& row, std::size_t column) {
  if (const auto value = row.try_number(column)) {
    return *value;
  }
  refuse_stray_word(row, column);
}

/// 1 and 1.0 are one class, but 007 keeps its zeros.
std::string numbered_class(const RowCursor& row, std::size_t column) {
  const double value = number_among_numbers(row, column);
  const std::string_view cell = row.text(column);
  if (std::isnan(value)) {
    return "";
  }
  const bool all_digits = cell.find_first_not_of("0123456789") == std::string_view::npos;
  return all_digits ? std::string(cell) : fmt::to_string(value);
}

/// The cells of one categorical column in one part. Each spelling is checked only once.
struct Spellings {
  absl::flat_hash_map<ShortKey, std::uint32_t> short_codes;
  Dictionary written;
  Texts levels;
};

/// Some rows of the file, and where they go.
struct TextPart {
  RowCursor cursor;
  std::size_t first_row = 0;
  std::size_t rows = 0;
  Dictionary people;
  /// For each categorical column.
  std::vector<Spellings> spellings;
};

class FrameReader {
 public:
  FrameReader(const TextTable& table, const FramePlan& plan, int threads)
      : table_(table), plan_(plan), threads_(threads), contents_(survey(table, plan.columns)) {
    for (std::size_t index = 0; index < contents_.size(); ++index) {
      const ColumnPlan& column = plan.columns[index];
      frame_.columns.push_back({.name = column.name});
      if (contents_[index] == Content::words ? !plan.skips_words
                                             : contents_[index] == Content::numbers) {
        const bool coded = contents_[index] == Content::words || column.as == As::classes;
        (coded ? coded_ : numeric_).push_back(index);
      }
    }
  }

  Frame read() && {
    // Each part has its own dictionaries, so it must hold enough rows to be worth them.
    for (const RowCursor& cursor : table_.parts((1U << 21U) + 4'096 * coded_.size())) {
      parts_.push_back({.cursor = cursor});
    }
    parallel_for(parts_.size(), threads_,
                 [&](std::size_t index) { parts_[index].rows = parts_[index].cursor.most_rows(); });
    std::size_t room = 0;
    for (TextPart& part : parts_) {
      part.first_row = std::exchange(room, room + part.rows);
    }
    for_each_vector([&](auto& values) { resize_huge(values, room); });
    parallel_for(parts_.size(), threads_, [&](std::size_t index) { read_part(parts_[index]); });
    unify_codes();
    for (const TextPart& part : parts_) {
      frame_.rows += part.rows;
    }
    if (frame_.rows < room) {
      for_each_vector([&](auto& values) { close_gaps(values); });
    }
    return std::move(frame_);
  }

 private:
  /// Numbers go to their columns so many rows at a time. One by one, each would miss the cache.
  static constexpr std::size_t tile_rows = 32;

  void for_each_vector(const auto& change) {
    if (plan_.participants) {
      change(frame_.participant.codes);
    }
    if (plan_.times) {
      change(frame_.utc_milliseconds);
      change(frame_.local_seconds);
    }
    parallel_for(numeric_.size(), threads_,
                 [&](std::size_t place) { change(frame_.columns[numeric_[place]].numbers); });
    parallel_for(coded_.size(), threads_,
                 [&](std::size_t place) { change(frame_.columns[coded_[place]].codes); });
  }

  void read_part(TextPart& part) {
    part.spellings.resize(coded_.size());
    std::optional<TimeReader> times = plan_.times;
    Matrix<double> tile(tile_rows, numeric_.size());
    std::size_t place = part.first_row;
    std::size_t filled = 0;
    for (RowCursor row = part.cursor; row.next();) {
      if (plan_.participants) {
        frame_.participant.codes[place] = plan_.participants->code(row, part.people);
      }
      if (times) {
        const auto time = times->read(row);
        frame_.utc_milliseconds[place] =
            time ? time->utc * 1'000 + time->millisecond : Frame::no_time;
        frame_.local_seconds[place] = time ? time->local : Frame::no_time;
      }
      for (std::size_t own = 0; own < coded_.size(); ++own) {
        frame_.columns[coded_[own]].codes[place] =
            quick_code(row, coded_[own], part.spellings[own]);
      }
      read_numbers(row, tile.row(filled).data());
      ++place;
      if (++filled == tile_rows) {
        store(tile, std::exchange(filled, 0), place);
      }
    }
    store(tile, filled, place);
    part.rows = place - part.first_row;
  }

  void read_numbers(const RowCursor& row, double* values) const {
    for (const std::size_t index : numeric_) {
      const ColumnPlan& plan = plan_.columns[index];
      if (plan.read_number) {
        *values = plan.read_number(row, plan.column);
      } else if (!row.take_short_number(plan.column, *values) &&
                 !row.take_plain_number(plan.column, *values)) {
        *values = plan.as == As::content ? number_among_numbers(row, plan.column)
                                         : row.number(plan.column);
      }
      ++values;
    }
  }

  /// Puts the first `rows` of the tile before `end` in the columns.
  void store(const Matrix<double>& tile, std::size_t rows, std::size_t end) {
    for (std::size_t own = 0; own < numeric_.size(); ++own) {
      double* const numbers = frame_.columns[numeric_[own]].numbers.data() + (end - rows);
      for (std::size_t row = 0; row < rows; ++row) {
        numbers[row] = tile(row, own);
      }
    }
  }

  std::uint32_t quick_code(const RowCursor& row, std::size_t index, Spellings& spellings) const {
    const std::string_view cell = row.text(plan_.columns[index].column);
    if (cell.size() >= short_cell_reach || !row.is_in_reach(cell)) {
      return read_code(row, index, spellings);
    }
    const ShortKey key = short_key(cell);
    const auto known = spellings.short_codes.find(key);
    return known != spellings.short_codes.end()
               ? known->second
               : spellings.short_codes[key] = read_code(row, index, spellings);
  }

  std::uint32_t read_code(const RowCursor& row, std::size_t index, Spellings& spellings) const {
    const ColumnPlan& plan = plan_.columns[index];
    const std::uint32_t code = spellings.written.code(row.text(plan.column));
    if (code == spellings.levels.size()) {
      check_categories(code + 1, table_.path(), plan.name);
      spellings.levels.push_back(contents_[index] == Content::words
                                     ? std::string(category_in(row, plan.column))
                                     : numbered_class(row, plan.column));
    }
    return code;
  }

  static void recode(FrameColumn& column, const TextPart& part, const Texts& levels) {
    std::vector<std::uint32_t> shared(levels.size());
    std::ranges::transform(levels, shared.begin(),
                           [&](const std::string& level) { return column.levels.code(level); });
    for (std::uint32_t& code : std::span(column.codes).subspan(part.first_row, part.rows)) {
      code = shared[code];
    }
  }

  void unify_codes() {
    if (plan_.participants) {
      for (const TextPart& part : parts_) {
        recode(frame_.participant, part, part.people.names());
      }
    }
    parallel_for(coded_.size(), threads_, [&](std::size_t own) {
      FrameColumn& column = frame_.columns[coded_[own]];
      for (const TextPart& part : parts_) {
        recode(column, part, part.spellings[own].levels);
        check_categories(column.levels.size(), table_.path(), column.name);
      }
    });
  }

  /// A part has fewer rows than lines where a row is empty or spans several.
  void close_gaps(auto& values) const {
    std::size_t rows = 0;
    for (const TextPart& part : parts_) {
      if (rows < part.first_row) {
        std::copy_n(values.begin() + part.first_row, part.rows, values.begin() + rows);
      }
      rows += part.rows;
    }
    values.resize(rows);
  }

  const TextTable& table_;
  const FramePlan& plan_;
  int threads_;
  std::vector<Content> contents_;
  /// Places among the plan's columns.
  std::vector<std::size_t> numeric_;
  std::vector<std::size_t> coded_;
  std::vector<TextPart> parts_;
  Frame frame_;
};

}  // namespace

void check_categories(std::size_t count, const std::filesystem::path& path,
                      std::string_view column) {
  if (count > most_categories) {
    throw InputError(fmt::format(
        "{}: column {} has more than the limit of {} categories; list an id or free text in "
        "data.ignore, and for a numeric target set data.task = \"regression\"",
        path.string(), quote(column), most_categories));
  }
}

Frame read_file_frame(const TextTable& table, const FramePlan& plan, int threads) {
  return FrameReader(table, plan, threads).read();
}

}  // namespace gridwalk
