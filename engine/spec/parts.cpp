#include "engine/spec/parts.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "engine/spec/block_reader.hpp"
#include "engine/spec/toml_values.hpp"
#include "engine/study/error.hpp"

namespace gridwalk {
namespace {

Value read_part_names(const toml::node& node, Parameter key, const StudyDefinition& study) {
  if (study.parts.empty()) {
    fail_at(node, fmt::format("the study {} has no parts to choose from", study.name));
  }
  key.choices = names_of(study.parts);
  return read_value(node, key);
}

}  // namespace

std::string part_of_block(const toml::table& block, const StudyDefinition& study) {
  const toml::node* node = block.get("part");
  if (node == nullptr) {
    return "";
  }
  const auto name = std::get<std::string>(read_part_names(*node, {.name = "part"}, study));
  if (!std::ranges::find(study.parts, name, &Part::name)->has_trials) {
    fail_at(*node, fmt::format("the part {} has no trials, so it takes no [[space]]", name));
  }
  return name == study.parts.front().name ? "" : name;
}

void add_builtin_parts(toml::array& space, toml::array builtin, const StudyDefinition& study) {
  std::set<std::string> present;
  for (const toml::node& block : space) {
    present.insert(part_of_block(*block.as_table(), study));
  }
  for (toml::node& block : builtin) {
    if (!present.contains(part_of_block(*block.as_table(), study))) {
      space.push_back(std::move(*block.as_table()));
    }
  }
}

Texts choose_parts(toml::table& spec, const StudyDefinition& study, const Texts& only) {
  Texts parts;
  if (const toml::node* node = spec.get("parts")) {
    parts = std::get<Texts>(read_part_names(*node, {.name = "parts", .kind = Kind::texts}, study));
    if (parts.empty()) {
      fail_at(*node, "parts names no part");
    }
  } else if (study.parts.empty()) {
    return {};
  } else {
    parts = {study.parts.front().name};
  }
  toml::array& space = *spec["space"].as_array();
  for (auto block = space.begin(); block != space.end();) {
    const std::string named = part_of_block(*block->as_table(), study);
    const std::string& part = named.empty() ? study.parts.front().name : named;
    if (std::ranges::contains(parts, part)) {
      ++block;
    } else if (only.empty()) {
      block = space.erase(block);
    } else {
      throw InputError(fmt::format("--only: the block {0} is of the part {1}; add --set parts={1}",
                                   block_name(*block->as_table()), part));
    }
  }
  return parts;
}

}  // namespace gridwalk
