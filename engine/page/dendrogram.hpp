#pragma once

#include "engine/page/run_view.hpp"

namespace gridwalk::page {

/// The last merges of a tree in SciPy's convention: a line `x`, `y` with a gap after each merge,
/// and the `sizes` of the branches that it leaves whole, which stand at 0, 1, 2 and so on.
Json dendrogram(const Table& linkage);

}  // namespace gridwalk::page
