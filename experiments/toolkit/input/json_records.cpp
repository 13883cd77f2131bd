#include "experiments/toolkit/input/json_records.hpp"

#include <algorithm>
#include <sstream>

#include <absl/strings/str_replace.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "experiments/toolkit/input/dictionary.hpp"
#include "experiments/toolkit/input/table.hpp"

namespace gridwalk {
namespace {

using Json = nlohmann::json;

/// Line ends become spaces, so that a line's number tells the record.
std::string quoted_cell(const std::string& text) {
  return '"' + absl::StrReplaceAll(text, {{"\"", "\"\""}, {"\n", " "}, {"\r", " "}}) + '"';
}

class RecordWriter {
 public:
  explicit RecordWriter(const std::filesystem::path& path) : path_(path) {}

  void add_value(const Json& value) {
    const auto is_list = [](const Json& member) { return member.is_array(); };
    if (value.is_array()) {
      add_list(value, {});
    } else if (value.is_object() && std::ranges::count_if(value, is_list) == 1) {
      add_list(*std::find_if(value.begin(), value.end(), is_list), cells_of(value, {}, true));
    } else {
      add_line(cells_of(value, {}, false));
    }
  }

  std::string finish() const {
    Texts names;
    std::ranges::transform(keys_.names(), std::back_inserter(names), quoted_cell);
    std::string csv = fmt::format("{}\n", fmt::join(names, ","));
    for (const auto& [line, width] : lines_) {
      csv.append(line).append(names.size() - width, ',') += '\n';
    }
    return csv;
  }

 private:
  void add_list(const Json& list, const Texts& shared) {
    for (const Json& record : list) {
      add_line(cells_of(record, shared, false));
    }
  }

  void add_line(const Texts& cells) {
    lines_.emplace_back(fmt::to_string(fmt::join(cells, ",")), cells.size());
  }

  Texts cells_of(const Json& record, Texts cells, bool holds_list) {
    const auto is_nested = [&](const Json& member) {
      return member.is_object() || (member.is_array() && !holds_list);
    };
    if (!record.is_object() || std::ranges::any_of(record, is_nested)) {
      throw UnfitTable(fmt::format(
          "{}: record {} is no flat object; give a list of objects, or one object a line",
          path_.string(), lines_.size() + 1));
    }
    for (const auto& [key, value] : record.items()) {
      if (value.is_primitive()) {
        const std::size_t column = keys_.code(key);
        cells.resize(std::max(cells.size(), column + 1));
        cells[column] =
            value.is_string() ? quoted_cell(value.get_ref<const std::string&>()) : value.dump();
      }
    }
    if (keys_.size() > most_keys) {
      throw UnfitTable(fmt::format("{}: the records have more than the limit of {} keys",
                                   path_.string(), most_keys));
    }
    return cells;
  }

  /// Every record gets a cell for every key.
  static constexpr std::size_t most_keys = 1'000;

  const std::filesystem::path& path_;
  Dictionary keys_;
  /// With the number of its cells.
  std::vector<std::pair<std::string, std::size_t>> lines_;
};

}  // namespace

bool is_json_file(const std::filesystem::path& path) {
  const std::string extension = plain_name(path.filename().string().substr(bare_name(path).size()));
  return extension.starts_with("json") || extension.starts_with("ndjson");
}

std::string json_records_as_csv(const std::filesystem::path& path, const std::string& json) {
  RecordWriter writer(path);
  std::istringstream stream(json);
  while (!(stream >> std::ws).eof()) {
    const std::size_t start = stream.tellg();
    Json value;
    try {
      stream >> value;
    } catch (const Json::exception& error) {
      const auto* syntax = dynamic_cast<const Json::parse_error*>(&error);
      const auto read = std::string_view(json).substr(0, start + (syntax ? syntax->byte - 1 : 0));
      throw InputError(fmt::format(
          "{}: line {}, character {}: this is not valid JSON{}", path.string(),
          1 + std::ranges::count(read, '\n'), read.size() - read.rfind('\n'),
          read.size() == json.size() ? "; the file may be cut off" : ", or not UTF-8 text"));
    }
    writer.add_value(value);
  }
  return writer.finish();
}

}  // namespace gridwalk
