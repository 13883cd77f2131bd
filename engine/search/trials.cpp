#include "engine/search/trials.hpp"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "engine/search/space.hpp"
#include "engine/study/hash.hpp"
#include "kernels/core/parallel.hpp"
#include "kernels/core/random.hpp"

namespace gridwalk {
namespace {

Setting target_of(const Setting& setting, const StudyDefinition& definition) {
  Setting target;
  for (const Parameter& parameter : trial_parameters(definition, setting.text("model"))) {
    if (parameter.defines_target) {
      target.values[parameter.name] = setting.at(parameter.name);
    }
  }
  return target;
}

Trial baseline_for(const Setting& target, const std::string& name) {
  Trial trial{.block = "baselines", .setting = target, .target = target, .is_baseline = true};
  trial.setting.values["model"] = name;
  trial.setting.values["threads"] = 1L;
  return trial;
}

}  // namespace

std::vector<Proposal> propose(const Spec& spec, const StudyDefinition& definition) {
  const auto sampler = std::ranges::find(samplers(), spec.search.text("sampler"), &Sampler::name);
  return sampler->propose(spec, definition);
}

std::vector<Trial> make_trials(const std::vector<Proposal>& proposals,
                               const StudyDefinition& definition, const Study& study, int threads) {
  std::vector<Trial> unshaped;
  std::vector<Setting> targets;
  std::vector<std::size_t> first_of_target;
  std::set<std::string> seen_targets;
  for (const auto& [block, setting] : proposals) {
    const Setting target = target_of(setting, definition);
    if (seen_targets.insert(to_text(target)).second) {
      first_of_target.push_back(unshaped.size());
      targets.push_back(target);
    }
    unshaped.push_back({.block = block, .setting = setting, .target = target});
  }
  for (const Setting& target : targets) {
    for (const std::string& name : study.baselines()) {
      unshaped.push_back(baseline_for(target, name));
    }
  }

  // The first shape of a target makes the study build its rows, which is worth doing in parallel.
  parallel_for(first_of_target.size(), threads,
               [&](std::size_t index) { study.shapes(unshaped[first_of_target[index]]); });

  std::vector<Trial> trials;
  std::unordered_set<std::uint64_t> keys;
  for (Trial& trial : unshaped) {
    for (TrialShape& shape : study.shapes(trial)) {
      trial.key = stable_hash(to_text(trial.setting), stable_hash(shape.split));
      trial.shape = std::move(shape);
      if (keys.insert(trial.key).second) {
        trials.push_back(trial);
      }
    }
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
