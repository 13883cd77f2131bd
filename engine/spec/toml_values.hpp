#pragma once

#include <string>

#include <toml++/toml.h>

#include "engine/study/parameter.hpp"

namespace gridwalk {

/// A node that the command line set has a source path that starts with this.
constexpr std::string_view command_line_source = "--set ";

/// Throws an InputError that leads with where the node was written.
[[noreturn]] void fail_at(const toml::node& node, std::string_view cause);

/// The node as a value that the parameter allows.
Value read_value(const toml::node& node, const Parameter& parameter);

/// Fails at the first key that is not among the valid ones.
void check_keys(const toml::table& table, std::string_view what, const Texts& valid);

/// A section's values, with the defaults. An absent section is an empty one.
Options read_options(const toml::table& spec, std::string_view section,
                     const Parameters& parameters);

toml::table to_toml(const Options& options);

}  // namespace gridwalk
