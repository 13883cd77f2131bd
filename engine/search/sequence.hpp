#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <unordered_set>
#include <vector>

#include "engine/search/pruner.hpp"
#include "engine/search/sampler.hpp"

namespace gridwalk {

/// The trials of a search, one after another.
///
/// Where results steer it, trial n is chosen and given its thresholds from trials up to n - `lag`
/// alone, however many more have finished. So the sequence does not depend on ranks, timing or
/// resumes, and a resume finds its place by going through it again.
class Sequence {
 public:
  /// The attempt of a trial that was given out, or nothing while it is unfinished.
  using Lookup = std::function<std::optional<Attempt>(std::uint64_t trial_key)>;

  /// `listed` are from `make_trials`. All else that is passed must outlive the sequence.
  Sequence(const Spec& spec, const StudyDefinition& definition, const Study& study,
           std::vector<Trial> listed, Metric metric);

  /// Nothing at the end, or while it waits for a result.
  std::optional<Trial> next(const Lookup& lookup);

  /// The trials still to come, if no budget ends the search first.
  std::size_t left() const { return listed_.size() + suggestions_left_; }

  const Study& study() const { return study_; }

 private:
  bool catch_up(const Lookup& lookup);
  std::optional<Trial> suggest();
  Pruner& pruner_for(const std::string& contest);

  const Spec& spec_;
  const StudyDefinition& definition_;
  const Study& study_;
  Metric metric_;
  std::deque<Trial> listed_;
  std::unique_ptr<Learner> learner_;
  std::size_t suggestions_left_ = 0;
  /// Different settings, for when the learner only repeats itself.
  std::deque<Trial> spares_;
  std::unordered_set<std::uint64_t> keys_;
  std::unique_ptr<Pruner> (*make_pruner_)();
  std::map<std::string, std::unique_ptr<Pruner>> pruners_;
  /// The key and contest of each trial whose result has not been used yet.
  std::deque<std::pair<std::uint64_t, std::string>> unobserved_;
};

}  // namespace gridwalk
