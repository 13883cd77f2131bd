#pragma once

#include "engine/store/ledger.hpp"
#include "engine/study/table.hpp"

/// The tables of fits that are no folds. Either may have no rows, and is then not stored.

namespace gridwalk {

/// A row for each piece of the stored model.
Table model_table(const Ledger& ledger);

/// A row for each trial that was timed again.
Table retimed_table(const Ledger& ledger);

}  // namespace gridwalk
