#pragma once

#include "engine/study/study.hpp"

namespace gridwalk::activeness {

/// Writes a file for each invented person. They walk in bouts, most often at their own hours;
/// calories follow the steps at once, and the heart rate with a delay.
void synthesize(const SyntheticRequest& request);

}  // namespace gridwalk::activeness
