#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "engine/runtime/sweep.hpp"
#include "engine/spec/spec_reader.hpp"
#include "engine/store/temporary_folder.hpp"
#include "tests/support/mock_study.hpp"

namespace gridwalk {
namespace {

/// A whole sweep of trials that do nothing: drawn, dispatched, journalled and written to HDF5.
void empty_tasks(benchmark::State& state) {
  const std::vector<StudyDefinition> studies{testing::mock_study()};
  const Spec spec = read_spec(
      {.spec = "mock",
       .changes = {"search.sampler=random", fmt::format("search.trials={}", state.range(0)),
                   "space.plain.x={min=0.0,max=1.0}"}},
      studies);
  World world;
  for (auto round : state) {
    const TemporaryFolder folder;
    run_sweep(world, {.spec = spec,
                      .definition = studies.front(),
                      .output = folder.path() / "empty.h5",
                      .allowance = {.threads = 1}});
  }
  state.counters["tasks"] = static_cast<double>(state.range(0));
}

BENCHMARK(empty_tasks)->Arg(2'000)->Arg(100'000)->Iterations(3)->UseRealTime();

}  // namespace
}  // namespace gridwalk
