#include "engine/search/trials.hpp"

#include <algorithm>
#include <set>

#include <absl/container/flat_hash_set.h>

#include "engine/search/space.hpp"
#include "engine/study/hash.hpp"
#include "kernels/core/parallel.hpp"
#include "kernels/core/random.hpp"

namespace gridwalk {
namespace {

Trial baseline_for(const Setting& target, const std::string& name) {
  Trial trial{.block = "baselines", .setting = target, .target = target, .is_baseline = true};
  trial.setting.values["model"] = name;
  trial.setting.values["threads"] = 1L;
  return trial;
}

std::vector<Trial> shaped(Trial trial, const Study& study) {
  std::vector<TrialShape> shapes = study.shapes(trial);
  if (shapes.empty()) {
    return {};
  }
  const std::string setting = to_text(trial.setting);
  std::vector<Trial> trials(shapes.size() - 1, trial);
  trials.push_back(std::move(trial));
  for (std::size_t split = 0; split < shapes.size(); ++split) {
    trials[split].key = stable_hash(setting, stable_hash(shapes[split].split));
    trials[split].shape = std::move(shapes[split]);
  }
  return trials;
}

}  // namespace

std::vector<Proposal> propose(const Spec& spec, const StudyDefinition& definition) {
  if (spec.space.empty()) {
    return {};
  }
  return find_sampler(spec.search.text("sampler")).propose(spec, definition);
}

std::vector<Trial> trials_of(Proposal proposal, const StudyDefinition& definition,
                             const Study& study) {
  Setting target = target_of(proposal.setting, definition);
  return shaped({.block = std::move(proposal.block),
                 .setting = std::move(proposal.setting),
                 .target = std::move(target)},
                study);
}

std::vector<Trial> make_trials(std::vector<Proposal> proposals, const StudyDefinition& definition,
                               const Study& study, int threads) {
  std::vector<const Proposal*> first_of_target;
  std::vector<Trial> baselines;
  std::set<std::string> targets;
  for (const Proposal& proposal : proposals) {
    const Setting target = target_of(proposal.setting, definition);
    if (targets.insert(to_text(target)).second) {
      first_of_target.push_back(&proposal);
      for (const std::string& name : study.baselines()) {
        baselines.push_back(baseline_for(target, name));
      }
    }
  }
  // The first shape of a target makes the study build its rows, which is worth doing in parallel.
  parallel_for(first_of_target.size(), threads,
               [&](std::size_t index) { trials_of(*first_of_target[index], definition, study); });

  std::vector<Trial> trials;
  trials.reserve(proposals.size() + baselines.size());
  absl::flat_hash_set<std::uint64_t> keys;
  const auto add_new = [&](std::vector<Trial> some) {
    for (Trial& trial : some) {
      if (keys.insert(trial.key).second) {
        trials.push_back(std::move(trial));
      }
    }
  };
  for (Proposal& proposal : proposals) {
    add_new(trials_of(std::move(proposal), definition, study));
  }
  for (Trial& baseline : baselines) {
    add_new(shaped(std::move(baseline), study));
  }
  return trials;
}

std::uint64_t task_key(const Trial& trial, int fold) {
  return Random(trial.key).keyed(fold).bits();
}

Task make_task(const Trial& trial, int fold, std::uint64_t spec_seed) {
  return {.trial = trial,
          .fold = fold,
          .seed = Random(spec_seed).keyed(task_key(trial, fold)).bits(),
          .threads = trial.threads()};
}

}  // namespace gridwalk
