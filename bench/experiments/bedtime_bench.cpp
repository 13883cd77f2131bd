// Times the bedtime generator, and leaves its cohorts in GRIDWALK_SCRATCH for the peer suite.
#include <cstdlib>
#include <string>

#include <benchmark/benchmark.h>

#include "experiments/bedtime/synthesize.hpp"

namespace gridwalk::bedtime {
namespace {

void write_cohort(benchmark::State& state) {
  const char* scratch = std::getenv("GRIDWALK_SCRATCH");
  if (scratch == nullptr) {
    state.SkipWithError("GRIDWALK_SCRATCH must name a folder");
    return;
  }
  const auto people = static_cast<int>(state.range(0));
  const auto folder = std::filesystem::path(scratch) / ("bedtime-" + std::to_string(people));
  while (state.KeepRunning()) {
    synthesize_cohort({.folder = folder, .threads = 2}, people, 90);
  }
}

BENCHMARK(write_cohort)->Arg(100)->Arg(1'000)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace gridwalk::bedtime
