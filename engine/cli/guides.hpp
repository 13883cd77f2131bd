#pragma once

#include <string>
#include <vector>

#include <CLI/App.hpp>

#include "engine/study/study.hpp"

namespace gridwalk {

/// The manual page, in roff, from the commands' own definitions.
std::string manual_page(const CLI::App& program, const std::string& version);

/// A Bash script that completes commands, options, their choices, studies and files.
std::string completion_script(const CLI::App& program, const std::vector<StudyDefinition>& studies);

}  // namespace gridwalk
