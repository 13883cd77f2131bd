#include "experiments/walking/study.hpp"

#include <memory>

#include <fmt/ranges.h>

#include "engine/page/pictures.hpp"
#include "experiments/toolkit/evaluation/stored_model.hpp"
#include "experiments/toolkit/evaluation/supervised_study.hpp"
#include "experiments/walking/problem.hpp"
#include "experiments/walking/synthesize.hpp"

namespace gridwalk {
namespace {

using walking::Cohort;
using walking::MissingDays;

constexpr std::string_view builtin_spec =
#include "experiments/walking/spec.toml.inc"
    ;
constexpr std::string_view pictures =
#include "experiments/walking/pictures.toml.inc"
    ;

void count_walks(Cohort& cohort, const Spec& spec) {
  std::size_t days = 0;
  std::size_t hours = 0;
  for (const walking::Person& person : cohort.people) {
    days += person.days.size();
    for (const walking::WornDay& day : person.days) {
      hours += day.walks.count();
    }
  }
  if (hours == 0) {
    throw InputError(fmt::format(
        "{}: nobody has {} minutes in a row of {} steps or more, so there is no walk to predict",
        fmt::join(spec.data.texts("path"), ", "), walking::least_walk_minutes,
        walking::least_walk_steps));
  }
  cohort.notes.push_back(fmt::format("Kept {} {}, with {} worn days and a walk in {} hours.",
                                     cohort.people.size(),
                                     cohort.people.size() == 1 ? "person" : "people", days, hours));
}

std::unique_ptr<Study> load(const Spec& spec, Sources& sources, const Resources& resources) {
  const auto cohort =
      std::make_shared<Cohort>(walking::read_cohort(spec.data, sources, resources.threads));
  count_walks(*cohort, spec);
  const MissingDays missing_days =
      spec.data.text("missing_days") == "no_walk" ? MissingDays::no_walk : MissingDays::drop;
  const auto make_problem = [cohort, missing_days](const Setting& /*target*/) {
    return std::make_unique<walking::WalkProblem>(cohort->people, missing_days);
  };
  return make_supervised_study(
      {.notes = cohort->notes,
       .classes = {"0", "1"},
       .metrics = {"accuracy", "sensitivity", "specificity", "mcc", "auc", "brier"},
       .baselines = {"hour_of_day", "own_hour_of_day"},
       .balances_test_rows = true,
       .make_problem = make_problem,
       .summarise = [](auto, const auto&) { return std::vector{pictures_table(pictures)}; }},
      spec);
}

/// A model has met short histories in everyone's first days, so one worn day is enough.
Predictions predict_walks(const PredictionRequest& request) {
  const Cohort cohort =
      walking::read_cohort(request.spec.data, request.sources, request.resources.threads, 1);
  return predict_problem(
      request, walking::WalkProblem(cohort.people, MissingDays::drop, Coverage::all), cohort.notes);
}

}  // namespace

StudyDefinition walking_study() {
  return {.name = "walking",
          .summary = "Predict a walk in the next three hours, from steps per minute (Park et al.)",
          .builtin_spec = builtin_spec,
          .data_options = walking::cohort_options({{.name = "missing_days",
                                                    .fallback = std::string("drop"),
                                                    .choices = {"drop", "no_walk"}}}),
          .evaluation_options = supervised_options({.folds = 10, .balance = "undersample"}),
          .models = supervised_models(),
          .load = load,
          .synthesize = walking::synthesize,
          .predict = predict_walks};
}

}  // namespace gridwalk
