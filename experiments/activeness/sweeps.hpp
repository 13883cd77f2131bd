#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/study/study.hpp"
#include "experiments/activeness/windows.hpp"

namespace gridwalk::activeness {

/// Whom a sweep tests, and from when. A fold is one of these people.
struct Panel {
  std::int64_t training_days = 0;
  /// Their places in the cohort, rising.
  std::vector<std::size_t> people;

  bool operator==(const Panel&) const = default;
};

/// A trial's `split`, such as "time (day 31 on, people 1-3,5)". It is part of the trial's key and
/// of its contest, so trials on other days or people are never taken for equal or ranked together.
std::string split_name(const Panel& panel);
Panel panel_named(const std::string& split);

/// The blocks of one name.
struct Sweep {
  std::string name;
  std::vector<Block> blocks;
  Panel panel;

  /// Whether the blocks allow all of the setting's values.
  bool allows(const Setting& setting) const;
  /// Baselines too, and trials that another sweep was the first to ask for.
  bool holds(const Trial& trial) const;
};

/// Each sweep tests after its longest training that some record serves, and on the people who
/// serve all of its settings that can run.
std::vector<Sweep> plan_sweeps(const std::vector<Block>& space, const StudyDefinition& study,
                               const Cohort& cohort, std::int64_t history_minutes);

}  // namespace gridwalk::activeness
