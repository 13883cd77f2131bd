#include "engine/spec/block_reader.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "engine/search/space.hpp"
#include "engine/spec/parts.hpp"
#include "engine/spec/toml_values.hpp"

namespace gridwalk {
namespace {

constexpr double longest_drawn_list = 100;

Texts models_of(const toml::table& block, const Texts& allowed) {
  const toml::node* node = block.get("model");
  if (node == nullptr) {
    fail_at(block, "this [[space]] has no model");
  }
  return std::get<Texts>(
      read_value(*node, {.name = "model", .kind = Kind::texts, .choices = allowed}));
}

/// The keys that a block of these models may hold, with the two that can stand for a list.
Parameters block_parameters(const Texts& models, const StudyDefinition& study,
                            std::string_view part) {
  Parameters all;
  for (const std::string& model : models) {
    for (const Parameter& parameter : trial_parameters(study, model, part)) {
      if (find_parameter(all, parameter.name) != nullptr) {
        continue;
      }
      all.push_back(parameter);
      if (!parameter.length_key.empty()) {
        all.push_back({.name = parameter.length_key,
                       .kind = Kind::integer,
                       .least = 0,
                       .most = longest_drawn_list});
        all.push_back({.name = parameter.item_key,
                       .kind = Kind::integer,
                       .least = parameter.least,
                       .most = parameter.most});
      }
    }
  }
  return all;
}

void add_open_parameters(const toml::table& block, Parameters& parameters) {
  for (const auto& [key, node] : block) {
    if (key != "name" && key != "draws" && find_parameter(parameters, key.str()) == nullptr) {
      parameters.push_back({.name = std::string(key.str()), .kind = Kind::any});
    }
  }
}

Range read_range(const toml::table& table, const Parameter& parameter) {
  if (parameter.kind != Kind::integer && parameter.kind != Kind::real &&
      parameter.kind != Kind::any) {
    fail_at(table, fmt::format("{} is not a number, so it takes no range", parameter.name));
  }
  check_keys(table, "range key", {"min", "max", "log"});
  if (!table.contains("min") || !table.contains("max")) {
    fail_at(table, fmt::format("the range of {} needs both min and max", parameter.name));
  }
  const auto bound = [&](std::string_view key) {
    read_value(table.at(key), parameter);
    return std::get<double>(
        read_value(table.at(key), {.name = parameter.name, .kind = Kind::real}));
  };
  const Range range{
      .min = bound("min"),
      .max = bound("max"),
      .log = table.contains("log") &&
             std::get<bool>(read_value(table.at("log"), {.name = "log", .kind = Kind::flag})),
      .whole = parameter.kind == Kind::integer ||
               (table["min"].is_integer() && table["max"].is_integer())};
  if (range.min > range.max) {
    fail_at(table, fmt::format("the range of {} is empty: min is above max", parameter.name));
  }
  if (range.log && range.min <= 0) {
    fail_at(table, fmt::format("the log range of {} must start above 0", parameter.name));
  }
  return range;
}

Domain read_domain(const toml::node& node, const Parameter& parameter) {
  if (const auto* range = node.as_table()) {
    return read_range(*range, parameter);
  }
  const auto* list = node.as_array();
  // Where the value is itself a list, only a list of lists is a choice.
  const bool takes_list = parameter.kind == Kind::integers || parameter.kind == Kind::texts;
  if (list == nullptr || (takes_list && !list->is_homogeneous(toml::node_type::array))) {
    return Choices{read_value(node, parameter)};
  }
  if (list->empty()) {
    fail_at(node, fmt::format("{} has no choices", parameter.name));
  }
  Choices choices;
  for (const toml::node& item : *list) {
    choices.push_back(read_value(item, parameter));
  }
  return choices;
}

void check_list_keys(const toml::table& block, const Parameter& list) {
  const bool has_length = block.contains(list.length_key);
  if (has_length != block.contains(list.item_key) || (has_length && block.contains(list.name))) {
    fail_at(block, fmt::format("give either {}, or both {} and {}", list.name, list.length_key,
                               list.item_key));
  }
}

}  // namespace

std::string block_name(const toml::table& block) {
  if (const toml::node* name = block.get("name")) {
    return std::get<std::string>(read_value(*name, {.name = "name"}));
  }
  return fmt::to_string(fmt::join(models_of(block, {}), "+"));
}

Block read_block(const toml::table& block, const StudyDefinition& study) {
  const Texts models = models_of(block, names_of(study.models));
  if (models.empty()) {
    fail_at(block.at("model"), "model has no choices");
  }
  const std::string part = part_of_block(block, study);
  Parameters parameters = block_parameters(models, study, part);
  if (const ModelSchema* open = open_model(study);
      open != nullptr && std::ranges::contains(models, open->name)) {
    add_open_parameters(block, parameters);
  }
  Texts keys = names_of(parameters);
  keys.insert(keys.end(), {"name", "draws", "part"});
  check_keys(block, fmt::format("{} parameter", fmt::join(models, " or ")), keys);

  Block result{.name = block_name(block), .part = part};
  if (const toml::node* draws = block.get("draws")) {
    result.draws = std::get<std::int64_t>(
        read_value(*draws, {.name = "draws", .kind = Kind::integer, .least = 1}));
  }
  for (const Parameter& parameter : parameters) {
    if (const toml::node* node = block.get(parameter.name)) {
      result.domains[parameter.name] = read_domain(*node, parameter);
    }
    if (!parameter.length_key.empty()) {
      check_list_keys(block, parameter);
    }
  }
  return result;
}

}  // namespace gridwalk
