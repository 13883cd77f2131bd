// Times one study's loading of the files in GRIDWALK_READ_PATH, for the peer suite. It runs once,
// so that it pays for fresh memory as a command does.
#include <cstdlib>
#include <string>

#include <absl/strings/str_split.h>
#include <benchmark/benchmark.h>

#include "engine/spec/spec_reader.hpp"
#include "experiments/activeness/readings.hpp"
#include "experiments/activeness/study.hpp"
#include "experiments/cluster/study.hpp"
#include "experiments/patterns/cohort.hpp"
#include "experiments/patterns/study.hpp"
#include "experiments/sedentary/study.hpp"
#include "experiments/table/study.hpp"
#include "experiments/walking/study.hpp"

namespace gridwalk {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void load(benchmark::State& state) {
  const std::vector studies{table_study(),      cluster_study(),  walking_study(),
                            activeness_study(), patterns_study(), sedentary_study()};
  const Texts words = absl::StrSplit(variable("GRIDWALK_READ"), ' ');
  if (variable("GRIDWALK_READ_PATH").empty()) {
    state.SkipWithError(
        "GRIDWALK_READ must give a study and its settings, and "
        "GRIDWALK_READ_PATH its files");
    return;
  }
  const Spec spec = read_spec({.spec = words[0],
                               .data = {variable("GRIDWALK_READ_PATH")},
                               .changes = {words.begin() + 1, words.end()}},
                              studies);
  Sources sources;
  const auto threads = static_cast<int>(state.range(0));
  std::unique_ptr<Study> study;
  activeness::RawCohort readings;
  patterns::Cohort days;
  while (state.KeepRunning()) {
    // These two go on to build grids and weeks as they load, which is no reading.
    if (spec.study == "activeness") {
      readings = activeness::read_people(spec.data, sources, threads);
    } else if (spec.study == "patterns") {
      days = patterns::read_cohort(spec.data, sources, threads);
    } else {
      study = find_study(studies, spec.study).load(spec, sources, {.threads = threads});
    }
  }
  const Texts notes = study ? study->notes() : (days.notes.empty() ? readings.notes : days.notes);
  state.SetLabel(notes.front());
}

BENCHMARK(load)->Arg(1)->Arg(2)->Iterations(1)->UseRealTime();

}  // namespace
}  // namespace gridwalk
