#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/search/sampler.hpp"
#include "engine/store/records.hpp"

namespace gridwalk {

/// A spec with its data loaded and its trials listed.
struct Experiment {
  std::unique_ptr<Study> study;
  std::vector<Trial> trials;
  RunRecord run;
};

/// With no `data.path`, it loads the study's small synthetic data, and a note says so.
Experiment load_experiment(const Spec& spec, const StudyDefinition& definition,
                           const Resources& resources);

/// Throws InputError, with the reason, if there are trials and all but the baselines are skipped.
void require_a_runnable_trial(const std::vector<Trial>& trials);

/// A sentence that counts the trials, baselines and tasks.
std::string count_trials(const std::vector<Trial>& trials);

/// The most cores that the search can keep busy at once.
std::int64_t cores_filled(const Spec& spec, const std::vector<Trial>& trials);

/// Fills an empty folder, and marks it so that whatever is run on it is labelled synthetic.
void write_synthetic(const StudyDefinition& definition, const SyntheticRequest& request);

/// gridwalk's `version`, `commit` and `libraries`.
TextMap build_attributes();

}  // namespace gridwalk
