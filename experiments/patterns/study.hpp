#pragma once

#include "engine/study/study.hpp"

namespace gridwalk {

/// Weekly and yearly patterns in daily step counts (Pontin, Lomax, Clarke and Morris 2021).
StudyDefinition patterns_study();

}  // namespace gridwalk
