#pragma once

#include "engine/study/study.hpp"

namespace gridwalk {

/// Kim et al. 2017, on modelling a person's long-term activeness with recurrent networks: what will
/// heart rate, steps and calories be in the next minutes?
StudyDefinition activeness_study();

}  // namespace gridwalk
