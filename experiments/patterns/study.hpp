#pragma once

#include "engine/study/study.hpp"

namespace gridwalk {

/// Weekly and yearly patterns in daily step counts (Pontin et al.).
StudyDefinition patterns_study();

}  // namespace gridwalk
