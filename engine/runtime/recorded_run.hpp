#pragma once

#include <vector>

#include "engine/runtime/experiment.hpp"
#include "engine/spec/spec_reader.hpp"

/// Takes up a finished run again, from its result file and no spec file.

namespace gridwalk {

/// The run's spec, with the request's `data` and `changes`. Its `spec` names the result file.
Spec recorded_spec(const RunRecord& run, SpecRequest request,
                   const std::vector<StudyDefinition>& studies);

/// Loads the run's data again. Throws InputError if it is gone, or is not what the run read.
Experiment reload_experiment(const RunRecord& run, const Spec& spec,
                             const StudyDefinition& definition, const Resources& resources);

}  // namespace gridwalk
