#include <functional>
#include <string>

#include <benchmark/benchmark.h>

#include "bench/experiments/shared_rows.hpp"
#include "engine/spec/spec_reader.hpp"
#include "experiments/toolkit/evaluation/balance.hpp"
#include "experiments/toolkit/evaluation/splits.hpp"
#include "experiments/walking/problem.hpp"
#include "experiments/walking/study.hpp"
#include "kernels/linear/logistic.hpp"
#include "kernels/svm/svm.hpp"
#include "kernels/trees/boosted_trees.hpp"
#include "kernels/trees/forest.hpp"

namespace gridwalk {
namespace {

struct Fold {
  Examples training;
  Examples test;
  Examples one_row;
};

/// The walking study's ten folds, with balanced training rows and all test rows.
std::vector<Fold> read_folds() {
  const Spec spec = read_spec({.spec = "walking", .data = {bench::path_in("GRIDWALK_BENCH_DATA")}},
                              {walking_study()});
  Sources sources;
  const walking::WalkProblem problem(walking::read_cohort(spec.data, sources, 1).people,
                                     walking::MissingDays::drop);
  const Inputs inputs = problem.inputs({});
  const Folds folds(problem.observations(), {"participant", 10, 1, spec.seed});
  std::vector<Fold> encoded;
  for (int index = 0; index < folds.count(); ++index) {
    const Split split = folds.fold(index);
    const Rows training = undersample(problem.observations(), split.train, 2, folds.random(index));
    const Encoder encoder(inputs, training);
    const auto encode = [&](const Rows& rows) {
      return bench::examples_of(problem, inputs, encoder, rows, 2);
    };
    encoded.push_back({encode(training), encode(split.test), encode({split.test.back()})});
  }
  return encoded;
}

const std::vector<Fold>& folds() {
  static const std::vector<Fold> all = read_folds();
  return all;
}

struct Fitted {
  std::function<Matrix<double>(const Features&)> predict;
  double objective = 0;
};

Fitted of_trees(TreeEnsemble trees) {
  return {[model = std::move(trees)](const Features& rows) { return predict(model, rows); }};
}

/// With the walking study's settings.
Fitted fit_model(const std::string& name, const Examples& examples) {
  const auto& [features, targets] = examples;
  if (name == "logistic") {
    const LogisticModel model = fit_logistic(features, targets, {.l2 = 20});
    return {[model](const Features& rows) { return predict(model, rows); }, model.objective};
  }
  if (name == "svm") {
    const SvmModel model = fit_svm(features, targets, {.c = 1, .gamma = 1.0 / 2594});
    return {[model](const Features& rows) { return predict(model, rows).probabilities; },
            model.machines.front().dual_objective};
  }
  if (name == "boosted_trees") {
    return of_trees(
        fit_boosted_trees(features, targets, {.trees = 100, .depth = 3, .learning_rate = 0.1}));
  }
  return of_trees(name == "tree"
                      ? fit_tree(features, targets, {.depth = 5})
                      : fit_forest(features, targets, {.tree = {.depth = 5}, .trees = 100}));
}

void time_fit(benchmark::State& state, const std::string& name) {
  const Examples& training = folds().front().training;
  for ([[maybe_unused]] const auto turn : state) {
    state.counters["objective"] = fit_model(name, training).objective;
  }
}

void time_prediction(benchmark::State& state, const std::string& name, Examples Fold::* rows) {
  const Fitted fitted = fit_model(name, folds().front().training);
  const Features& features = (folds().front().*rows).features;
  for ([[maybe_unused]] const auto turn : state) {
    benchmark::DoNotOptimize(fitted.predict(features));
  }
}

void share_forecasts(benchmark::State& state, const std::string& name) {
  for ([[maybe_unused]] const auto turn : state) {
    for (std::size_t index = 0; index < folds().size(); ++index) {
      const Fold& fold = folds()[index];
      const Matrix<double> chances = fit_model(name, fold.training).predict(fold.test.features);
      bench::share(name + std::to_string(index),
                   std::vector(chances.values().begin(), chances.values().end()));
    }
  }
}

void share_rows(benchmark::State& state) {
  for ([[maybe_unused]] const auto turn : state) {
    for (std::size_t index = 0; index < folds().size(); ++index) {
      bench::share("training" + std::to_string(index), folds()[index].training);
      bench::share("test" + std::to_string(index), folds()[index].test);
    }
  }
}
BENCHMARK(share_rows)->Iterations(1);

[[maybe_unused]] const bool registered = [] {
  for (const std::string name : {"logistic", "tree", "forest", "svm", "boosted_trees"}) {
    benchmark::RegisterBenchmark(("fit/" + name).c_str(), time_fit, name)->Iterations(5);
    benchmark::RegisterBenchmark(("many/" + name).c_str(), time_prediction, name, &Fold::test)
        ->Iterations(20);
    benchmark::RegisterBenchmark(("one/" + name).c_str(), time_prediction, name, &Fold::one_row)
        ->Iterations(500);
    benchmark::RegisterBenchmark(("forecasts/" + name).c_str(), share_forecasts, name)
        ->Iterations(1);
  }
  return true;
}();

}  // namespace
}  // namespace gridwalk
