#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/study/parameter.hpp"
#include "engine/study/sources.hpp"
#include "experiments/activeness/signals.hpp"
#include "experiments/toolkit/input/measurements.hpp"

namespace gridwalk::activeness {

/// For a heart rate, `seconds` is the usual time to the next.
using Reading = Measurement;

/// In order of time, and each time once.
using Readings = PerSignal<std::vector<Reading>>;

struct RawCohort {
  std::map<std::string, Readings> people;
  /// Those with an export, which has no record for a time with no steps.
  std::set<std::string> exported;
  Texts notes;
};

/// The study's keys of [data].
Parameters cohort_options();

RawCohort read_people(const Options& data, Sources& sources, int threads);

/// The median span of some readings, of which there must be one.
std::int32_t usual_seconds(const std::vector<Reading>& readings);

}  // namespace gridwalk::activeness
