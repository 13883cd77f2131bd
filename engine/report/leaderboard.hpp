#pragma once

#include <cstddef>
#include <ostream>

#include "engine/report/render.hpp"
#include "engine/report/scoreboard.hpp"

namespace gridwalk {

/// For each target and split: the `top` best trials, the Pareto front and the baselines, with the
/// score of choosing and the comparisons below. Markdown and LaTeX give tables for a paper.
void render_leaderboard(std::ostream& out, const Results& results, std::size_t top, Format format);

}  // namespace gridwalk
