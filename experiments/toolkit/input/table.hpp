#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "engine/study/error.hpp"
#include "engine/study/sources.hpp"
#include "experiments/toolkit/input/cells.hpp"
#include "experiments/toolkit/input/data_options.hpp"
#include "experiments/toolkit/input/files.hpp"
#include "experiments/toolkit/input/records.hpp"
#include "experiments/toolkit/input/short_cells.hpp"

namespace gridwalk {

/// A file that is not the table sought, such as one without a needed column.
class UnfitTable : public InputError {
 public:
  explicit UnfitTable(const std::string& message) : InputError(message) {}
};

struct TableLayout {
  enum class Header {
    required,
    /// The first row is data if one of its cells starts like a number or a date.
    optional,
    absent
  };
  Header header = Header::required;
  /// Rows may end early, and those of a file with no header may be of any length.
  bool ragged = false;
};

class RowCursor;

/// One delimited file, or one of JSON records, held in memory. Many threads may read its rows at
/// once:
///
///     const std::size_t steps = table.column(steps_role);
///     for (RowCursor row = table.rows(); row.next();) { total += row.number(steps); }
class TextTable {
 public:
  /// `options` must outlive the table.
  TextTable(std::filesystem::path path, std::string text, const DataOptions& options,
            TableLayout layout = {});

  const std::filesystem::path& path() const { return path_; }
  std::string_view text() const { return text_; }
  char separator() const { return separator_; }
  const DataOptions& options() const { return *options_; }
  /// As written. A column with no name is "column_N", from 1.
  const std::vector<std::string>& names() const { return names_; }

  /// The column of that name, in any letter case and spacing.
  std::optional<std::size_t> find(std::string_view name) const;
  /// The column that `data.columns` gives for the role, or else the one with its first usual name.
  std::optional<std::size_t> find(const Role& role) const;
  /// As `find`, but throws UnfitTable where there is none. `setting` is where the name came from.
  std::size_t column(std::string_view name, std::string_view setting) const;
  std::size_t column(const Role& role) const;
  /// Throws UnfitTable with that cause, and lists the header.
  [[noreturn]] void lack(std::string_view what) const;

  RowCursor rows() const;
  /// The rows in order, in runs of about `bytes`, so that threads can share one large file.
  std::vector<RowCursor> parts(std::size_t bytes = std::size_t{1} << 20U) const;

 private:
  friend class RowCursor;

  /// The columns that have each name.
  using NameIndex = absl::flat_hash_map<std::string, std::vector<std::size_t>>;

  struct MarkSurvey {
    std::once_flag done;
    std::vector<std::optional<DecimalMark>> marks;
  };

  void read_header(std::string_view text);
  /// The decimal mark that the column's numbers show, or else those of the whole file.
  std::optional<DecimalMark> decimal_mark(std::size_t column) const;
  [[noreturn]] void fail(const char* position, std::size_t column, std::string_view cause) const;

  std::filesystem::path path_;
  std::string text_;
  const DataOptions* options_;
  TableLayout layout_;
  char separator_;
  std::string_view body_;
  std::vector<std::string> names_;
  NameIndex by_name_;
  NameIndex by_plain_name_;
  /// By the first rows, and by all. Each is surveyed only if a number needs it.
  mutable MarkSurvey first_marks_;
  mutable MarkSurvey all_marks_;
};

/// Steps through rows, past the empty ones. A bad row or cell throws an InputError that gives
/// the file, the line, the column and the cause.
class RowCursor {
 public:
  bool next() {
    const bool found = records_.next();
    if (!found || size() != table_->names_.size()) {
      check_shape();
    }
    return found;
  }

  std::size_t size() const { return records_.cells().size(); }

  /// The cell as written, so an id keeps its leading zeros. Valid until the next row.
  std::string_view text(std::size_t column) const {
    return column < size() ? records_.cells()[column] : std::string_view();
  }
  /// The text of a cell that will be kept, such as a category: valid UTF-8, and empty if missing.
  std::string_view label(std::size_t column) const;

  /// Whether the functions for short cells may read from this one.
  bool is_in_reach(std::string_view cell) const {
    const auto place = [](const char* at) { return reinterpret_cast<std::uintptr_t>(at); };
    return place(cell.data()) - place(reach_.data()) < reach_.size();
  }

  /// NaN if the cell is missing.
  double number(std::size_t column) const {
    double value = 0;
    return take_short_number(column, value) ? value : longer_number(column);
  }
  /// False if it takes more than a glance, and then `number` or `try_number` must decide.
  bool take_short_number(std::size_t column, double& value) const {
    const std::string_view cell = text(column);
    return is_in_reach(cell) &&
           read_short_number(cell, likely_mark_ == DecimalMark::point ? '.' : ',', value) &&
           is_mark_sure(cell, column);
  }
  /// Likewise for a number of any length, with the likely mark and no groups of thousands.
  bool take_plain_number(std::size_t column, double& value) const;
  /// As `number`, but gives nothing for a word.
  std::optional<double> try_number(std::size_t column) const;

  /// For a reader that takes rows of one fixed form straight from the text: what follows this row,
  /// and passing over the whole rows that it took.
  std::string_view rest() const { return records_.rest(); }
  void skip(std::size_t bytes) { records_.skip(bytes); }

  /// No more rows than this are left.
  std::size_t most_rows() const;

  /// From 1. It is counted on each call, so it is for messages only.
  std::size_t line() const;
  [[noreturn]] void fail(std::size_t column, std::string_view cause) const;

 private:
  friend class TextTable;

  RowCursor(const TextTable& table, std::string_view text);

  /// Only a cell like 1.234 or 1,234 is two different numbers under the two marks.
  static bool may_be_thousands(std::string_view cell) {
    return cell.size() > 4 && (cell[cell.size() - 4] == '.' || cell[cell.size() - 4] == ',');
  }
  /// For a cell that is a number with the likely mark.
  bool is_mark_sure(std::string_view cell, std::size_t column) const {
    return sure_mark_ == likely_mark_ || !may_be_thousands(cell) ||
           table_->decimal_mark(column) == likely_mark_;
  }

  void check_shape() const;
  double longer_number(std::size_t column) const;
  std::optional<double> any_number(std::size_t column) const;

  const TextTable* table_;
  Records records_;
  /// The table's text, but for its last bytes.
  std::string_view reach_;
  /// A number that can be read with this mark has it, whatever the others show.
  std::optional<DecimalMark> sure_mark_;
  /// That of the last number to show one. It only decides which is tried first.
  mutable DecimalMark likely_mark_;
};

/// Reads one file, and records it among the sources.
TextTable read_table(const std::filesystem::path& path, const DataOptions& options,
                     Sources& sources, TableLayout layout = {});

/// Calls `read` with the index of each file, on `threads` threads. A file that only lay in a
/// folder is passed over if `read` throws UnfitTable, unless all do. Gives the reason for each.
std::vector<std::string> for_each_file(std::span<const InputFile> files, int threads,
                                       const std::function<void(std::size_t)>& read);

/// Likewise with the table of each file, of which a thread holds one at a time. It records those
/// that fit among the sources.
std::vector<std::string> for_each_table(
    std::span<const InputFile> files, const DataOptions& options, Sources& sources, int threads,
    const std::function<void(std::size_t, const TextTable&)>& read, TableLayout layout = {});

}  // namespace gridwalk
