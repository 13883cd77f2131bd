#pragma once

#include "engine/store/ledger.hpp"
#include "engine/store/result_file.hpp"

namespace gridwalk {

/// The tables that every run has, and its attributes but for `state`. It needs no study and no
/// data, so it also serves a run that is under way. Unfinished trials are left out.
Results tabulate(const Ledger& ledger);

/// The table `contents`: a row for each of these that has a caption.
Table contents_of(const std::vector<Table>& tables);

}  // namespace gridwalk
