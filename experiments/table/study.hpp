#pragma once

#include "engine/study/study.hpp"

namespace gridwalk {

/// Classification or regression on any table.
StudyDefinition table_study();

}  // namespace gridwalk
