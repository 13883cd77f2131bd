#include "engine/spec/toml_values.hpp"

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <sstream>

#include <fmt/format.h>

#include "engine/store/file.hpp"
#include "engine/study/error.hpp"

namespace gridwalk {
namespace {

std::string source_of(const toml::node& node) {
  return node.source().path ? *node.source().path : "the spec";
}

Value single_value(const toml::node& node) {
  if (const auto* flag = node.as_boolean()) {
    return flag->get();
  }
  if (const auto* whole = node.as_integer()) {
    return whole->get();
  }
  if (const auto* real = node.as_floating_point()) {
    return real->get();
  }
  if (const auto* text = node.as_string()) {
    return text->get();
  }
  if (!node.is_value()) {
    fail_at(node, "a list or table cannot stand here");
  }
  std::ostringstream date;
  date << toml::node_view(node);
  return date.str();
}

Value any_value(const toml::node& node) {
  if (const auto* table = node.as_table()) {
    TextMap map;
    for (const auto& [key, item] : *table) {
      map[std::string(key.str())] = to_text(single_value(item));
    }
    return map;
  }
  const auto* array = node.as_array();
  if (array == nullptr) {
    return single_value(node);
  }
  Integers integers;
  Texts texts;
  for (const toml::node& item : *array) {
    texts.push_back(to_text(single_value(item)));
    if (const auto* whole = item.as_integer()) {
      integers.push_back(whole->get());
    }
  }
  return integers.size() == texts.size() ? Value(integers) : Value(texts);
}

void make_absolute(Texts& paths, const toml::node& node) {
  const std::string source = source_of(node);
  const auto base = source.starts_with(command_line_source)
                        ? std::filesystem::path()
                        : std::filesystem::path(source).parent_path();
  for (std::string& path : paths) {
    if (path.empty()) {
      fail_at(node, "a path is empty");
    }
    path = std::filesystem::absolute(base / path);
  }
}

struct TomlInserter {
  toml::table& table;
  const std::string& key;

  void operator()(const auto& single) const { table.insert(key, single); }

  template <class Item>
  void operator()(const std::vector<Item>& list) const {
    toml::array array;
    array.insert(array.end(), list.begin(), list.end());
    table.insert(key, std::move(array));
  }

  void operator()(const TextMap& map) const {
    toml::table inner;
    inner.insert(map.begin(), map.end());
    table.insert(key, std::move(inner));
  }
};

constexpr std::uintmax_t largest_toml = 1U << 20U;
/// Also bounds how deeply dotted keys can nest.
constexpr std::ptrdiff_t longest_line = 10'000;

}  // namespace

toml::table parse_toml(std::string_view text, const std::string& source) {
  int number = 0;
  for (const auto line : std::views::split(text, '\n')) {
    ++number;
    if (std::ranges::distance(line) > longest_line) {
      throw InputError(fmt::format("{}: line {}: a line may have at most {} characters", source,
                                   number, longest_line));
    }
  }
  try {
    return toml::parse(text, source);
  } catch (const toml::parse_error& error) {
    throw InputError(
        fmt::format("{}: line {}: {}", source, error.source().begin.line, error.description()));
  }
}

toml::table read_toml(const std::string& file) {
  if (std::filesystem::file_size(file) > largest_toml) {
    throw InputError(fmt::format("{}: a spec may have at most 1 MiB", file));
  }
  return parse_toml(read_whole_file(file), file);
}

void fail_at(const toml::node& node, std::string_view cause) {
  const std::string source = source_of(node);
  if (!node.source().path || source.starts_with(command_line_source)) {
    throw InputError(fmt::format("{}: {}", source, cause));
  }
  throw InputError(fmt::format("{}: line {}: {}", source, node.source().begin.line, cause));
}

Value read_value(const toml::node& node, const Parameter& parameter) {
  Value value = any_value(node);
  try {
    value = checked(parameter, std::move(value));
  } catch (const InputError& error) {
    fail_at(node, error.what());
  }
  if (parameter.kind == Kind::paths) {
    make_absolute(std::get<Texts>(value), node);
  }
  return value;
}

void check_keys(const toml::table& table, std::string_view what, const Texts& valid) {
  for (const auto& [key, node] : table) {
    if (!std::ranges::contains(valid, key.str())) {
      fail_at(node, unknown_name(what, key.str(), valid));
    }
  }
}

Options read_options(const toml::table& spec, std::string_view section,
                     const Parameters& parameters) {
  const toml::node* node = spec.get(section);
  if (node != nullptr && !node->is_table()) {
    fail_at(*node, fmt::format("{0} must be a section, written [{0}]", section));
  }
  const toml::table absent;
  return read_keys(node != nullptr ? *node->as_table() : absent, fmt::format("[{}] key", section),
                   parameters);
}

Options read_keys(const toml::table& table, std::string_view what, const Parameters& parameters) {
  check_keys(table, what, names_of(parameters));
  Options options;
  for (const Parameter& parameter : parameters) {
    if (const toml::node* node = table.get(parameter.name)) {
      options.values[parameter.name] = read_value(*node, parameter);
    } else if (parameter.fallback) {
      options.values[parameter.name] = checked(parameter, *parameter.fallback);
    }
  }
  return options;
}

toml::table to_toml(const Options& options) {
  toml::table table;
  for (const auto& [key, value] : options.values) {
    std::visit(TomlInserter{table, key}, value);
  }
  return table;
}

}  // namespace gridwalk
