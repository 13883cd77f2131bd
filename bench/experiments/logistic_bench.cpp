#include <benchmark/benchmark.h>

#include "bench/experiments/shared_rows.hpp"
#include "engine/spec/spec_reader.hpp"
#include "experiments/sedentary/cohort.hpp"
#include "experiments/sedentary/problem.hpp"
#include "experiments/sedentary/study.hpp"
#include "experiments/toolkit/evaluation/splits.hpp"
#include "kernels/linear/logistic.hpp"

namespace gridwalk {
namespace {

/// The first fold's training rows of the largest variant: `all`, order 4, 20 minutes.
Examples largest_variant() {
  const Spec spec = read_spec(
      {.spec = "sedentary", .data = {bench::path_in("GRIDWALK_BENCH_DATA")}}, {sedentary_study()});
  Sources sources;
  const sedentary::Cohort cohort = sedentary::read_cohort(spec.data, sources, 2);
  const sedentary::NextLevelProblem problem(cohort.people, 20);
  const Inputs inputs =
      problem.inputs({{{"category", std::string("all")}, {"order", std::int64_t{4}}}});
  const Rows rows = Folds(problem.observations(), {"participant", 3, 1, spec.seed}).fold(0).train;
  return bench::examples_of(problem, inputs, Encoder(inputs, rows), rows, 3);
}

void largest_fit(benchmark::State& state) {
  const Examples examples = largest_variant();
  bench::share("training", examples);
  LogisticModel model;
  for ([[maybe_unused]] const auto turn : state) {
    model = fit_logistic(examples.features, examples.targets, {});
  }
  state.counters["objective"] = model.objective;
  state.counters["steps"] = model.iterations;
}
BENCHMARK(largest_fit)->Iterations(3)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace gridwalk
