#pragma once

#include "engine/study/study.hpp"

namespace gridwalk::sedentary {

/// Writes invented students' logs in StudentLife's layout, quirks included. Planted in them:
/// people sleep at night, move at the gym, walk between buildings, and often play music before
/// they set off, which only the app variables can tell. Five groups of them answer the
/// surveys alike and stroll at the same hours.
void synthesize(const SyntheticRequest& request);

}  // namespace gridwalk::sedentary
