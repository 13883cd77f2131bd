#pragma once

#include <string>

#include <toml++/toml.h>

#include "engine/study/parameter.hpp"

namespace gridwalk {

/// A node that the command line set has a source path that starts with this.
constexpr std::string_view command_line_source = "--set ";

/// Both throw an InputError that names the source and the line.
toml::table parse_toml(std::string_view text, const std::string& source);
toml::table read_toml(const std::string& file);

/// Throws an InputError that leads with where the node was written.
[[noreturn]] void fail_at(const toml::node& node, std::string_view cause);

/// The node as a value that the parameter allows.
Value read_value(const toml::node& node, const Parameter& parameter);

/// Fails at the first key that is not among the valid ones.
void check_keys(const toml::table& table, std::string_view what, const Texts& valid);

/// A table's values, with the defaults.
Options read_keys(const toml::table& table, std::string_view what, const Parameters& parameters);

/// Those of a section. An absent section is an empty one.
Options read_options(const toml::table& spec, std::string_view section,
                     const Parameters& parameters);

toml::table to_toml(const Options& options);

}  // namespace gridwalk
