#pragma once

#include <vector>

#include "engine/study/study.hpp"

namespace gridwalk {

/// The whole program, for these studies. Returns the exit status.
int run_command_line(int argc, char** argv, const std::vector<StudyDefinition>& studies);

}  // namespace gridwalk
