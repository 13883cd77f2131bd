#pragma once

#include <vector>

#include "engine/study/parameter.hpp"
#include "engine/study/sources.hpp"
#include "experiments/bedtime/person.hpp"

namespace gridwalk::bedtime {

enum class DiaryKind { none, durations, times };

struct Cohort {
  /// Sorted by name.
  std::vector<Person> people;
  Schedule schedule;
  DiaryKind diary = DiaryKind::none;
  Texts notes;
};

/// `deepest`, `scale` and `offset`: a trial's parameters, and in [data] the default detector's.
Parameters detector_parameters();
DetectorSetting detector_setting(const Setting& setting);

/// The keys of [data].
Parameters cohort_options();

Cohort read_cohort(const Options& data, Sources& sources, int threads);

}  // namespace gridwalk::bedtime
