#include "engine/runtime/recorded_run.hpp"

#include <utility>

#include <absl/strings/str_split.h>

#include "engine/store/ledger.hpp"
#include "engine/study/error.hpp"

namespace gridwalk {

Spec recorded_spec(const RunRecord& run, SpecRequest request,
                   const std::vector<StudyDefinition>& studies) {
  for (const std::string& change : request.changes) {
    if (!change.starts_with("data.")) {
      throw InputError("--set " + change + ": of a finished run, only keys of [data] can change");
    }
  }
  request.text = run.attributes.at("spec");
  Spec spec = read_spec(request, studies);
  spec.folder = run.attributes.at("spec_folder");
  if (run.attributes.contains("parts")) {
    const Texts parts = absl::StrSplit(run.attributes.at("parts"), ' ');
    spec.parts = parts;
  }
  return spec;
}

Experiment reload_experiment(const RunRecord& run, const Spec& spec,
                             const StudyDefinition& definition, const Resources& resources) {
  Experiment experiment = load_experiment(spec, definition, resources);
  if (fingerprint_of(experiment.run) != fingerprint_of(run)) {
    throw InputError("it is not what the run read: " + difference_between(run, experiment.run));
  }
  return experiment;
}

}  // namespace gridwalk
