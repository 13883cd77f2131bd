#include "engine/spec/changes.hpp"

#include <algorithm>
#include <sstream>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include "engine/spec/block_reader.hpp"
#include "engine/spec/toml_values.hpp"
#include "engine/study/error.hpp"

namespace gridwalk {
namespace {

constexpr std::size_t deepest_key = 8;

std::string toml_string(const std::string& text) {
  std::ostringstream out;
  out << toml::value(text);
  return out.str();
}

bool is_toml(const std::string& value) {
  try {
    // A # outside quotes would start a comment, and cut the value short.
    return toml::parse("value = [" + value + "]").size() == 1 &&
           toml::parse("value = " + value).size() == 1;
  } catch (const toml::parse_error&) {
    return false;
  }
}

/// The shell eats quotes, so what is not TOML is taken as text, or as a list of texts.
std::string as_toml(const std::string& value) {
  if (is_toml(value)) {
    return value;
  }
  // People write .5, where TOML wants 0.5.
  std::string with_zeros = absl::StrReplaceAll(
      ' ' + value, {{" .", " 0."}, {"[.", "[0."}, {",.", ",0."}, {"=.", "=0."}});
  if (is_toml(with_zeros)) {
    return with_zeros;
  }
  if (!value.starts_with('[') || !value.ends_with(']')) {
    return toml_string(value);
  }
  Texts items = absl::StrSplit(value.substr(1, value.size() - 2), ',');
  for (std::string& item : items) {
    absl::StripAsciiWhitespace(&item);
    item = toml_string(item);
  }
  return fmt::format("[{}]", fmt::join(items, ", "));
}

/// Nodes are parsed and then moved in, since only so do they know their source.
void set_value(toml::table& table, std::span<const std::string> path, const std::string& value,
               const std::string& source) {
  toml::table* inner = table[path.front()].as_table();
  if (path.size() > 1 && inner != nullptr) {
    set_value(*inner, path.subspan(1), value, source);
    return;
  }
  Texts keys;
  std::ranges::transform(path, std::back_inserter(keys), toml_string);
  toml::table parsed = toml::parse(fmt::format("{} = {}", fmt::join(keys, "."), value), source);
  parsed.at(path.front()).visit([&](auto& node) {
    table.insert_or_assign(path.front(), std::move(node));
  });
}

Texts block_names(const toml::array& space) {
  Texts names;
  for (const toml::node& block : space) {
    names.push_back(block_name(*block.as_table()));
  }
  return names;
}

void require_block(const Texts& names, const std::string& name, std::string_view source) {
  if (!std::ranges::contains(names, name)) {
    throw InputError(fmt::format("{}: {}", source, unknown_name("block", name, names)));
  }
}

}  // namespace

void apply_change(toml::table& spec, const std::string& change) {
  const std::string source = std::string(command_line_source) + change;
  const std::size_t equals = change.find('=');
  std::string key = change.substr(0, equals);
  absl::StripAsciiWhitespace(&key);
  const Texts path = absl::StrSplit(key, '.');
  const bool in_block = path.front() == "space";
  if (equals == std::string::npos || path.size() > deepest_key || (in_block && path.size() < 3)) {
    throw InputError(source + ": write KEY=VALUE, as in seed=2 or space.NAME.l2=[1,10]");
  }
  const std::string value = as_toml(change.substr(equals + 1));
  if (!in_block) {
    set_value(spec, path, value, source);
    return;
  }
  toml::array& space = *spec["space"].as_array();
  const Texts names = block_names(space);
  if (path[1] != "*") {
    require_block(names, path[1], source);
  }
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (path[1] == "*" || path[1] == names[index]) {
      set_value(*space[index].as_table(), std::span(path).subspan(2), value, source);
    }
  }
}

void keep_blocks(toml::array& space, const Texts& names) {
  const Texts present = block_names(space);
  for (const std::string& name : names) {
    require_block(present, name, "--only");
  }
  for (std::size_t index = present.size(); index-- > 0;) {
    if (!std::ranges::contains(names, present[index])) {
      space.erase(space.begin() + static_cast<std::ptrdiff_t>(index));
    }
  }
}

}  // namespace gridwalk
