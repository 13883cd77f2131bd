#include "engine/search/sequence.hpp"

#include <algorithm>

#include "engine/search/trials.hpp"

namespace gridwalk {
namespace {

constexpr int tries_for_a_new_setting = 16;

}  // namespace

Sequence::Sequence(const Spec& spec, const StudyDefinition& definition, const Study& study,
                   std::vector<Trial> listed, Metric metric)
    : spec_(spec),
      definition_(definition),
      study_(study),
      metric_(std::move(metric)),
      make_pruner_(
          std::ranges::find(pruners(), spec.search.text("pruner"), &PrunerKind::name)->make) {
  const auto make_learner = find_sampler(spec.search.text("sampler")).make_learner;
  if (make_learner != nullptr && !listed.empty()) {
    learner_ = make_learner(spec, definition);
  }
  // A budget may end the search anywhere, and its trials still need their baselines.
  if (spec.is_steered || spec.has_budget()) {
    std::ranges::stable_partition(listed, &Trial::is_baseline);
  }
  for (Trial& trial : listed) {
    (learner_ && !trial.is_baseline ? spares_ : listed_).push_back(std::move(trial));
  }
  suggestions_left_ = spares_.size();
}

std::optional<Trial> Sequence::next(const Lookup& lookup) {
  const bool is_steered = spec_.is_steered && (listed_.empty() || !listed_.front().is_baseline);
  if (left() == 0 || (is_steered && !catch_up(lookup))) {
    return {};
  }
  std::optional<Trial> trial;
  if (listed_.empty()) {
    trial = suggest();
    suggestions_left_ = trial ? suggestions_left_ - 1 : 0;
  } else {
    trial = std::move(listed_.front());
    listed_.pop_front();
  }
  if (trial && is_steered) {
    const std::string& contest = unobserved_.emplace_back(trial->key, contest_of(*trial)).second;
    if (make_pruner_ != nullptr) {
      trial->pruning = {metric_, pruner_for(contest).thresholds()};
    }
  }
  return trial;
}

bool Sequence::catch_up(const Lookup& lookup) {
  while (std::ssize(unobserved_) >= spec_.search.integer("lag")) {
    const auto& [key, contest] = unobserved_.front();
    const std::optional<Attempt> attempt = lookup(key);
    if (!attempt) {
      return false;
    }
    if (learner_) {
      learner_->observe(*attempt);
    }
    if (make_pruner_ != nullptr) {
      pruner_for(contest).observe(*attempt);
    }
    unobserved_.pop_front();
  }
  return true;
}

std::optional<Trial> Sequence::suggest() {
  const Random random = Random(spec_.seed).keyed(keys_.size());
  for (int round = 0; round < tries_for_a_new_setting; ++round) {
    Trial trial = trials_of(learner_->suggest(random.keyed(round)), definition_, study_).front();
    if (keys_.insert(trial.key).second) {
      return trial;
    }
  }
  for (; !spares_.empty(); spares_.pop_front()) {
    if (keys_.insert(spares_.front().key).second) {
      return spares_.front();
    }
  }
  return {};
}

Pruner& Sequence::pruner_for(const std::string& contest) {
  std::unique_ptr<Pruner>& pruner = pruners_[contest];
  if (!pruner) {
    pruner = make_pruner_();
  }
  return *pruner;
}

}  // namespace gridwalk
