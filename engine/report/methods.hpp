#pragma once

#include "engine/report/discretion.hpp"
#include "engine/report/scoreboard.hpp"

namespace gridwalk {

/// The tables that `methods_table` reads, besides the scoreboard's.
inline const Texts methods_tables{"tasks", "sources", "notes", "confusion"};

/// What a paper's methods section needs, as a `topic` and a `statement` in each row: data, rows,
/// split, search space, budget, statistics, hardware and versions.
Table methods_table(const Scoreboard& scoreboard, const Discretion& discretion);

/// The spec's [evaluation], in one line.
std::string evaluation_options(const Results& results, const Discretion& discretion);

/// The different values of a column, in order, such as "1, 4".
std::string distinct_values(const Column& column);

}  // namespace gridwalk
