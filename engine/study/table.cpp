#include "engine/study/table.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace gridwalk {
namespace {

void widen_to_reals(Column& column) {
  if (const auto* integers = std::get_if<Integers>(&column.cells)) {
    column.cells = Reals(integers->begin(), integers->end());
  }
}

void widen_to_texts(Column& column) {
  widen_to_reals(column);
  if (const auto* reals = std::get_if<Reals>(&column.cells)) {
    Texts texts;
    for (const double real : *reals) {
      texts.push_back(std::isnan(real) ? "" : to_text(Value(real)));
    }
    column.cells = std::move(texts);
  }
}

void pad(Column& column, std::size_t rows) {
  if (column.size() >= rows) {
    return;
  }
  widen_to_reals(column);
  if (auto* reals = std::get_if<Reals>(&column.cells)) {
    reals->resize(rows, NAN);
  } else {
    std::get<Texts>(column.cells).resize(rows);
  }
}

bool is_whole(const Value& value) {
  return std::holds_alternative<bool>(value) || std::holds_alternative<std::int64_t>(value);
}

}  // namespace

std::size_t Column::size() const {
  return std::visit([](const auto& list) { return list.size(); }, cells);
}

bool Column::is_text() const {
  return std::holds_alternative<Texts>(cells) || std::holds_alternative<CodedTexts>(cells);
}

const Column* Table::find(std::string_view column) const {
  const auto found = std::ranges::find(columns, column, &Column::name);
  return found == columns.end() ? nullptr : &*found;
}

const Column& Table::at(std::string_view column) const {
  if (const Column* found = find(column)) {
    return *found;
  }
  throw std::runtime_error("the table " + name + " has no column " + std::string(column));
}

Column& TableBuilder::column_for(std::string_view name, const Value& example) {
  std::vector<Column>& columns = table_.columns;
  // Rows mostly set their cells in one order, so the search starts behind the last.
  for (std::size_t tried = 0; tried < columns.size(); ++tried) {
    last_set_ = last_set_ + 1 < columns.size() ? last_set_ + 1 : 0;
    if (columns[last_set_].name == name) {
      return columns[last_set_];
    }
  }
  Column& added = columns.emplace_back(Column{.name = std::string(name)});
  if (std::holds_alternative<double>(example)) {
    added.cells = Reals();
  } else if (!is_whole(example)) {
    added.cells = Texts();
  }
  return added;
}

TableBuilder& TableBuilder::declare(std::string_view column, const Value& example) {
  column_for(column, example);
  return *this;
}

TableBuilder& TableBuilder::row() {
  ++rows_;
  return *this;
}

TableBuilder& TableBuilder::set(std::string_view column, const Value& value) {
  Column& target = column_for(column, value);
  pad(target, rows_ - 1);
  if (!is_whole(value) && !std::holds_alternative<double>(value)) {
    widen_to_texts(target);
  }
  if (auto* texts = std::get_if<Texts>(&target.cells)) {
    texts->push_back(to_text(value));
  } else if (is_whole(value)) {
    const auto* flag = std::get_if<bool>(&value);
    const std::int64_t whole = flag != nullptr ? *flag : std::get<std::int64_t>(value);
    if (auto* integers = std::get_if<Integers>(&target.cells)) {
      integers->push_back(whole);
    } else {
      std::get<Reals>(target.cells).push_back(whole);
    }
  } else {
    widen_to_reals(target);
    std::get<Reals>(target.cells).push_back(std::get<double>(value));
  }
  return *this;
}

TableBuilder& TableBuilder::set(const Setting& setting) {
  for (const auto& [name, value] : setting.values) {
    set(name, value);
  }
  return *this;
}

Table TableBuilder::finish() {
  for (Column& column : table_.columns) {
    pad(column, rows_);
  }
  return std::move(table_);
}

}  // namespace gridwalk
