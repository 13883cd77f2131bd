#include "experiments/toolkit/input/json_records.hpp"

#include <algorithm>
#include <istream>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "experiments/toolkit/input/dictionary.hpp"
#include "experiments/toolkit/input/huge_pages.hpp"
#include "experiments/toolkit/input/table.hpp"

namespace gridwalk {
namespace {

using Json = nlohmann::json;

/// Every record gets a cell for every key.
constexpr std::size_t most_keys = 1'000;

/// Line ends become spaces, so that a line's number tells the record.
void append_quoted(std::string& text, std::string_view cell) {
  text += '"';
  const auto is_special = [](char letter) {
    return letter == '"' || letter == '\n' || letter == '\r';
  };
  while (!cell.empty()) {
    const std::size_t plain = std::ranges::find_if(cell, is_special) - cell.begin();
    text += cell.substr(0, plain);
    if (plain < cell.size()) {
      text += cell[plain] == '"' ? "\"\"" : " ";
    }
    cell.remove_prefix(std::min(plain + 1, cell.size()));
  }
  text += '"';
}

/// Takes the events of the library's streaming parser, whose names its public functions have.
class RecordWriter {
 public:
  explicit RecordWriter(const std::filesystem::path& path) : path_(path) {}

  bool null() { return add(""); }
  bool boolean(bool value) { return add(value ? "true" : "false"); }
  bool number_integer(std::int64_t value) { return add(fmt::format_int(value).c_str()); }
  bool number_unsigned(std::uint64_t value) { return add(fmt::format_int(value).c_str()); }
  bool number_float(double /*value*/, const std::string& written) { return add(written); }
  bool binary(const Json::binary_t& /*bytes*/) { return add(""); }
  bool string(const std::string& value) {
    const std::size_t start = values_.size();
    append_quoted(values_, value);
    return add_from(start);
  }

  bool key(const std::string& name) {
    key_.resize(open_.back().key_start);
    key_ += name;
    return true;
  }

  bool start_object(std::size_t /*size*/) {
    if (open_.size() == most_nesting) {
      refuse(fmt::format("is nested deeper than the limit of {} levels", most_nesting));
    }
    const bool is_member = !open_.empty() && !open_.back().is_list;
    is_member ? key_.push_back('.') : key_.clear();
    open_.push_back({.key_start = key_.size()});
    return true;
  }

  bool end_object() {
    open_.pop_back();
    if (open_.empty() && std::exchange(outer_has_list_, false)) {
      shared_.push_back(std::exchange(outer_, {}));
    } else if (open_.empty() || open_.back().is_list) {
      if (open_.empty()) {
        cells_.insert(cells_.end(), outer_.begin(), outer_.end());
        outer_.clear();
      }
      records_.push_back({cells_.size(), outer_has_list_ ? shared_.size() : 0});
    }
    return true;
  }

  bool start_array(std::size_t /*size*/) {
    if (!open_.empty() &&
        (open_.size() > 1 || open_[0].is_list || std::exchange(outer_has_list_, true))) {
      refuse("holds a list; give a list of objects, or one object a line");
    }
    open_.push_back({.is_list = true});
    is_in_list_ = true;
    return true;
  }

  bool end_array() {
    open_.pop_back();
    is_in_list_ = false;
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& /*error*/) {
    fault_position_ = position;
    return false;
  }

  /// From 1, within the last value.
  std::size_t fault_position() const { return fault_position_; }

  std::string finish() const {
    std::string csv;
    reserve_huge(csv, checked_size());
    for (const std::string& name : keys_.names()) {
      csv += csv.empty() ? "" : ",";
      append_quoted(csv, name);
    }
    std::vector<std::string_view> row(keys_.size());
    const auto fill = [&](std::span<const Cell> cells) {
      for (const Cell& cell : cells) {
        row[cell.column] = {values_.data() + cell.start, cell.size};
      }
    };
    for (std::size_t first = 0; const Record& record : records_) {
      fill(shared_[record.shared]);
      fill(std::span(cells_).first(record.end).subspan(std::exchange(first, record.end)));
      for (char before = '\n'; std::string_view& cell : row) {
        csv += std::exchange(before, ',');
        csv += std::exchange(cell, {});
      }
    }
    return std::move(csv += '\n');
  }

 private:
  struct Level {
    bool is_list = false;
    /// The keys of the objects around it take up so much of `key_`.
    std::size_t key_start = 0;
  };
  struct Cell {
    std::size_t start;
    std::size_t size;
    std::uint32_t column;
  };
  struct Record {
    /// Of its cells.
    std::size_t end;
    /// The place of the values that it shares with the rest of its list.
    std::size_t shared;
  };

  [[noreturn]] void refuse(std::string_view cause) const {
    throw UnfitTable(fmt::format("{}: record {} {}", path_.string(), records_.size() + 1, cause));
  }

  bool add(std::string_view value) {
    values_ += value;
    return add_from(values_.size() - value.size());
  }

  bool add_from(std::size_t start) {
    if (open_.empty() || open_.back().is_list) {
      refuse("is no object; give a list of objects, or one object a line");
    }
    (is_in_list_ ? cells_ : outer_).push_back({start, values_.size() - start, keys_.code(key_)});
    if (keys_.size() > most_keys) {
      refuse(fmt::format("brings the keys past the limit of {}", most_keys));
    }
    return true;
  }

  /// Shared values are written once for each record, which could make a small file a huge table.
  std::size_t checked_size() const {
    std::vector<std::size_t> shared_bytes(shared_.size());
    for (std::size_t index = 0; index < shared_.size(); ++index) {
      for (const Cell& cell : shared_[index]) {
        shared_bytes[index] += cell.size + 1;
      }
    }
    std::size_t bytes = values_.size() + most_keys;
    for (const Record& record : records_) {
      bytes += keys_.size() + shared_bytes[record.shared];
    }
    if (bytes > most_file_bytes) {
      throw InputError(path_.string() + ": as a table, its records pass the limit of 8 GiB");
    }
    return bytes;
  }

  const std::filesystem::path& path_;
  std::vector<Level> open_;
  std::string key_;
  Dictionary keys_;
  /// The text of all cells, one after another.
  std::string values_;
  std::vector<Cell> cells_;
  std::vector<Record> records_;
  /// Of an object that lies in no list. It is a record itself, unless it holds a list.
  std::vector<Cell> outer_;
  bool outer_has_list_ = false;
  bool is_in_list_ = false;
  std::vector<std::vector<Cell>> shared_{1};
  std::size_t fault_position_ = 0;
};

/// Lets the parser stop after each value, with no copy of the text.
class TextBuffer : public std::streambuf {
 public:
  explicit TextBuffer(const std::string& text) {
    char* const start = const_cast<char*>(text.data());  // it is only read
    setg(start, start, start + text.size());
  }

  std::size_t position() const { return gptr() - eback(); }
};

}  // namespace

bool is_json_file(const std::filesystem::path& path) {
  const std::string extension = plain_extension(path);
  return extension == "json" || extension == "jsonl" || extension == "ndjson";
}

std::string json_records_as_csv(const std::filesystem::path& path, const std::string& json) {
  RecordWriter writer(path);
  TextBuffer buffer(json);
  std::istream stream(&buffer);
  while (!(stream >> std::ws).eof()) {
    const std::size_t start = buffer.position();
    if (!Json::sax_parse(stream, &writer, Json::input_format_t::json, false)) {
      const auto read = std::string_view(json).substr(0, start + writer.fault_position() - 1);
      throw InputError(fmt::format(
          "{}: line {}, character {}: this is not valid JSON{}", path.string(),
          1 + std::ranges::count(read, '\n'), read.size() - read.rfind('\n'),
          read.size() == json.size() ? "; the file may be cut off" : ", or not UTF-8 text"));
    }
  }
  return writer.finish();
}

}  // namespace gridwalk
