#pragma once

#include "experiments/toolkit/evaluation/supervised_study.hpp"

namespace gridwalk {

/// Classification or regression on any table.
StudyDefinition table_study();

/// The table that the spec names, ready for `make_supervised_study`.
SupervisedData load_table(const Spec& spec, Sources& sources, const Resources& resources);

}  // namespace gridwalk
