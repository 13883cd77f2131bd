#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "experiments/toolkit/input/dictionary.hpp"
#include "experiments/toolkit/input/participants.hpp"
#include "experiments/toolkit/input/table.hpp"
#include "experiments/toolkit/input/times.hpp"

namespace gridwalk {

inline constexpr std::size_t most_categories = 10'000;

/// How to read one column of one file.
struct ColumnPlan {
  enum class As {
    /// Numbers if the first cells speak for it, and then a word is an error; else categories.
    content,
    numbers,
    categories,
    /// Categories, but checked as by content, and with 1 and 1.0 as one.
    classes
  };

  /// Columns of different files join by this, in any letter case and spacing.
  std::string name;
  std::size_t column = 0;
  As as = As::content;
  /// Optional, for numbers that have spellings of their own.
  std::function<double(const RowCursor&, std::size_t)> read_number;
};

/// How to read one file.
struct FramePlan {
  std::optional<ParticipantReader> participants;
  std::optional<TimeReader> times;
  std::vector<ColumnPlan> columns;
  /// Columns of words are left blank, for a study that takes only numbers.
  bool skips_words = false;
};

/// Holds codes or numbers, or neither if it has no value at all.
struct FrameColumn {
  std::string name;
  /// Sorted. Missing is the empty name.
  Dictionary levels;
  std::vector<std::uint32_t> codes;
  /// Missing is NaN.
  std::vector<double> numbers;

  bool is_categorical() const { return !codes.empty(); }
  bool is_blank() const { return codes.empty() && numbers.empty(); }
};

/// The rows of all files, in columns. What a file lacks is missing in its rows.
struct Frame {
  static constexpr std::int64_t no_time = std::numeric_limits<std::int64_t>::min();

  std::size_t rows = 0;
  FrameColumn participant;
  /// Both are empty if no file has times.
  std::vector<std::int64_t> utc_milliseconds;
  std::vector<std::int64_t> local_seconds;
  /// In the order of the first file's plan.
  std::vector<FrameColumn> columns;
  /// What was read and what was passed over.
  Texts notes;
};

/// For studies that take whatever columns a table has. `plan` may run on several threads.
Frame read_frame(const DataOptions& options, Sources& sources, int threads,
                 const std::function<FramePlan(const TextTable&)>& plan);

/// The keys of [data] that `add_input_columns` follows: `inputs`, `ignore` and `categorical`.
Parameters input_column_options(const Parameters& own = {});

/// Adds the columns that have no role in the plan yet, but for those that `data` leaves out.
void add_input_columns(FramePlan& plan, const TextTable& table, const Options& data);

/// Finds each of a stored model's columns by its name. Throws UnfitTable, and names all it lacks.
std::vector<ColumnPlan> locate_columns(std::vector<ColumnPlan> columns, const TextTable& table);

}  // namespace gridwalk
