#pragma once

#include "engine/study/study.hpp"

namespace gridwalk {

/// BTP (Niu et al.): when did a person go to bed and wake, by their phone's screen, and when will
/// they tonight?
StudyDefinition bedtime_study();

}  // namespace gridwalk
