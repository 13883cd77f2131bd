#pragma once

#include "engine/study/study.hpp"

namespace gridwalk::walking {

/// Writes invented people's steps, a quarter of them in each of the four layouts. Planted in them:
/// nobody walks at night, everybody likes a weekend morning, and each person has two hours of their
/// own, which only their history can tell. Short dashes, slow strolls and unworn days lie between.
void synthesize(const SyntheticRequest& request);

}  // namespace gridwalk::walking
