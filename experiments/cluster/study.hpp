#pragma once

#include "engine/study/study.hpp"

namespace gridwalk {

/// Ward and k-means on the numeric columns of any table.
StudyDefinition cluster_study();

}  // namespace gridwalk
