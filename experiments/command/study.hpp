#pragma once

#include "engine/study/study.hpp"

namespace gridwalk {

StudyDefinition command_study();

}  // namespace gridwalk
