#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "engine/study/parameter.hpp"
#include "engine/study/trial.hpp"
#include "experiments/sedentary/person.hpp"
#include "experiments/sedentary/survey_clusters.hpp"
#include "experiments/toolkit/evaluation/problem.hpp"

namespace gridwalk::sedentary {

/// `grouping`, which says who shares a model, and the `k` of k-means.
Parameters grouping_parameters();

/// He and Agu's groups of similar subjects: is a model of the people who answered the surveys alike
/// better than one of everybody, or of the person alone? The cohort must outlive it.
class SimilarPeople {
 public:
  /// Throws InputError if the cohort has no surveys, or none of its people answered them.
  SimilarPeople(const Cohort& cohort, const DataOptions& format, std::uint64_t seed);

  const Texts& notes() const { return notes_; }

  /// The next level, split in time, with the groups that a trial's `grouping` names.
  std::unique_ptr<Problem> problem(Minute width) const;

  /// The group of each of these people. Empty if all share one model.
  std::vector<std::int32_t> groups(const Setting& setting, const Texts& people) const;

  std::vector<Table> tables(std::span<const CompleteTrial> trials) const;

 private:
  const Cohort& cohort_;
  SurveyClusters clusters_;
  /// Positions among the surveys' people, by `plain_name`.
  std::map<std::string, std::size_t> respondents_;
  Texts notes_;
};

}  // namespace gridwalk::sedentary
