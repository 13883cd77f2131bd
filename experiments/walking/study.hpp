#pragma once

#include "engine/study/study.hpp"

namespace gridwalk {

/// Park et al., "Development and Validation of Multivariable Prediction Algorithms to Estimate
/// Future Walking Behavior in Adults": will they walk in the next three hours?
StudyDefinition walking_study();

}  // namespace gridwalk
