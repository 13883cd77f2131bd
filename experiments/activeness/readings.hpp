#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "engine/study/parameter.hpp"
#include "engine/study/sources.hpp"
#include "experiments/activeness/signals.hpp"

namespace gridwalk::activeness {

struct Reading {
  std::int64_t utc = 0;
  float value = 0;
  /// The span that a total covers, from `utc` on. For a heart rate, the usual time to the next.
  std::int32_t seconds = 0;
  /// The local clock less UTC, in seconds.
  std::int32_t offset = 0;
};

/// In order of time, and each time once.
using Readings = PerSignal<std::vector<Reading>>;

struct RawCohort {
  std::map<std::string, Readings> people;
  Texts notes;
};

/// The study's keys of [data].
Parameters cohort_options();

RawCohort read_people(const Options& data, Sources& sources, int threads);

/// The median span of some readings, of which there must be one.
std::int32_t usual_seconds(const std::vector<Reading>& readings);

}  // namespace gridwalk::activeness
