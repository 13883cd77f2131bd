#pragma once

#include <cstddef>
#include <ostream>

#include "engine/report/render.hpp"
#include "engine/store/result_file.hpp"

namespace gridwalk {

/// For each target and split: the `top` best trials, the Pareto front and the baselines, with the
/// score of choosing below. It reads the tables `trials`, `choosing` and `metrics`.
void render_leaderboard(std::ostream& out, const Results& results, std::size_t top, Format format);

}  // namespace gridwalk
