#pragma once

#include <string>

#include <toml++/toml.h>

#include "engine/study/study.hpp"

namespace gridwalk {

/// Its `name`, or else its models' names joined by '+'.
std::string block_name(const toml::table& block);

/// Checks one [[space]] against the parameters of its models.
Block read_block(const toml::table& block, const StudyDefinition& study);

}  // namespace gridwalk
