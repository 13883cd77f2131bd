#pragma once

#include "engine/store/ledger.hpp"
#include "engine/store/result_file.hpp"

namespace gridwalk {

/// The tables that every run has, and its attributes but for `state`. It needs no study and no
/// data, so it also serves a run that is under way. Unfinished trials are left out.
Results tabulate(const Ledger& ledger);

}  // namespace gridwalk
