#pragma once

#include <string>

#include <toml++/toml.h>

#include "engine/study/study.hpp"

namespace gridwalk {

/// The part that a [[space]] names. It is empty for the study's first part, which needs no name.
std::string part_of_block(const toml::table& block, const StudyDefinition& study);

/// Gives each part for which the space has no block the built-in ones.
void add_builtin_parts(toml::array& space, toml::array builtin, const StudyDefinition& study);

/// Reads `parts`, and takes the blocks of all other parts out of the space. A block that `--only`
/// asked for must not be among them.
Texts choose_parts(toml::table& spec, const StudyDefinition& study, const Texts& only);

}  // namespace gridwalk
