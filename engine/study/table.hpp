#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "engine/study/setting.hpp"

namespace gridwalk {

using Reals = std::vector<double>;
using SmallIntegers = std::vector<std::int32_t>;

/// Long columns of few different texts, at four bytes a row. They are stored as plain text.
struct CodedTexts {
  Texts levels;
  SmallIntegers codes;

  std::size_t size() const { return codes.size(); }
  const std::string& operator[](std::size_t row) const { return levels[codes[row]]; }
};

/// A missing number is NaN, and missing text is empty.
struct Column {
  std::string name;
  std::variant<Integers, SmallIntegers, Reals, Texts, CodedTexts> cells;

  std::size_t size() const;
  bool is_text() const;
};

/// Columns of one length: what is stored, shown and exported.
struct Table {
  std::string name;
  std::vector<Column> columns;
  /// What it holds, in a few words. `gridwalk show` lists a study's tables that have one.
  std::string caption;

  std::size_t rows() const { return columns.empty() ? 0 : columns.front().size(); }
  const Column* find(std::string_view column) const;

  /// Throws if the column is absent or of another type.
  template <class Cells>
  const Cells& cells(std::string_view column) const {
    return std::get<Cells>(at(column).cells);
  }
  const Column& at(std::string_view column) const;
};

/// Builds a table a row at a time. Columns stand in the order in which they were first set, and a
/// cell that is never set is missing. Integers with a missing cell become reals, and numbers
/// among texts become text.
class TableBuilder {
 public:
  explicit TableBuilder(std::string name, std::string caption = "")
      : table_{.name = std::move(name), .caption = std::move(caption)} {}

  /// Fixes a column's place and type, so that it is there even in a table with no rows.
  TableBuilder& declare(std::string_view column, const Value& example);

  /// Starts the next row.
  TableBuilder& row();
  /// Flags are stored as 0 and 1, and lists as text.
  TableBuilder& set(std::string_view column, const Value& value);
  TableBuilder& set(const Setting& setting);

  Table finish();

 private:
  Column& column_for(std::string_view name, const Value& example);

  Table table_;
  std::size_t rows_ = 0;
  std::size_t last_set_ = 0;
};

}  // namespace gridwalk
