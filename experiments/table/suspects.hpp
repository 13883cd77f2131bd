#pragma once

#include "experiments/table/read.hpp"

namespace gridwalk::table {

/// A sentence for each input that looks like an id, or that alone gives the target away.
Texts suspect_inputs(const Dataset& dataset);

}  // namespace gridwalk::table
