#pragma once

#include "engine/study/study.hpp"

namespace gridwalk {

/// He and Agu, "Context-Aware Probabilistic Models for Predicting Future Sedentary Behaviors of
/// Smartphone Users": how sedentary will the next bucket of time be?
StudyDefinition sedentary_study();

}  // namespace gridwalk
