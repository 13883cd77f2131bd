#include "experiments/sedentary/study.hpp"

#include <algorithm>
#include <memory>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "engine/page/pictures.hpp"
#include "engine/study/error.hpp"
#include "experiments/sedentary/buckets.hpp"
#include "experiments/sedentary/characterisation.hpp"
#include "experiments/sedentary/cohort.hpp"
#include "experiments/sedentary/descriptions.hpp"
#include "experiments/sedentary/problem.hpp"
#include "experiments/sedentary/similar_people.hpp"
#include "experiments/sedentary/synthesize.hpp"
#include "experiments/toolkit/evaluation/stored_model.hpp"
#include "experiments/toolkit/evaluation/supervised_study.hpp"

namespace gridwalk {
namespace {

using sedentary::Cohort;
using sedentary::Minute;

constexpr std::string_view builtin_spec =
#include "experiments/sedentary/spec.toml.inc"
    ;
constexpr std::string_view pictures =
#include "experiments/sedentary/pictures.toml.inc"
    ;

constexpr std::int64_t usual_bucket_minutes = 20;

/// The sizes that the spec lists; those drawn from a range are not known yet.
std::set<Minute> listed_widths(const Spec& spec) {
  std::set<Minute> widths;
  for (const Block& block : spec.space) {
    const auto domain = block.domains.find("bucket_minutes");
    if (domain == block.domains.end()) {
      widths.insert(usual_bucket_minutes);
    } else if (const auto* choices = std::get_if<Choices>(&domain->second)) {
      for (const Value& choice : *choices) {
        widths.insert(static_cast<Minute>(std::get<std::int64_t>(choice)));
      }
    }
  }
  return widths;
}

void count_people_without_rows(Cohort& cohort, const Spec& spec) {
  const std::set<Minute> widths = listed_widths(spec);
  Texts counts;
  bool any_rows = widths.empty();
  for (const Minute width : widths) {
    const auto without = std::ranges::count_if(
        cohort.people, [&](const auto& person) { return !sedentary::has_rows(person, width); });
    any_rows = any_rows || without < std::ssize(cohort.people);
    if (without > 0) {
      counts.push_back(fmt::format("{} at {} minutes", without, width));
    }
  }
  if (!any_rows) {
    throw InputError(
        fmt::format("{}: nobody has activity samples in two buckets in a row, so "
                    "there is nothing to predict",
                    fmt::join(spec.data.texts("path"), ", ")));
  }
  if (!counts.empty()) {
    cohort.notes.push_back(fmt::format(
        "Left out, of {} people, those with no activity samples in two buckets in a row: {}.",
        cohort.people.size(), fmt::join(counts, ", ")));
  }
}

std::unique_ptr<Study> load(const Spec& spec, Sources& sources, const Resources& resources) {
  const auto purpose = spec.parts == Texts{"characterisation"}
                           ? sedentary::Purpose::characterisation
                           : sedentary::Purpose::prediction;
  const auto cohort = std::make_shared<Cohort>(
      sedentary::read_cohort(spec.data, sources, resources.threads, purpose));
  count_people_without_rows(*cohort, spec);
  const DataOptions format = sedentary::cohort_format(spec.data);
  std::shared_ptr<const sedentary::Characterisation> characterisation;
  if (std::ranges::contains(spec.parts, "characterisation")) {
    characterisation = std::make_shared<sedentary::Characterisation>(*cohort, format, spec.seed);
    std::ranges::copy(characterisation->notes(), std::back_inserter(cohort->notes));
  }
  std::shared_ptr<const sedentary::SimilarPeople> similar;
  if (std::ranges::contains(spec.parts, "similar_people")) {
    similar = std::make_shared<sedentary::SimilarPeople>(*cohort, format, spec.seed);
    std::ranges::copy(similar->notes(), std::back_inserter(cohort->notes));
  }
  // The parts point into the cohort, which this keeps alive.
  const auto make_problem = [cohort, similar](const Setting& target) -> std::unique_ptr<Problem> {
    const auto width = static_cast<Minute>(target.integer("bucket_minutes"));
    if (target.has("part")) {
      return similar->problem(width);
    }
    return std::make_unique<sedentary::NextLevelProblem>(cohort->people, width);
  };
  const auto summarise = [=](std::span<const CompleteTrial> trials, const Resources& at_hand) {
    auto tables = characterisation ? characterisation->tables(at_hand) : std::vector<Table>();
    if (similar) {
      std::ranges::move(similar->tables(trials), std::back_inserter(tables));
    }
    if (!characterisation) {
      tables.push_back(sedentary::describe_hours(cohort->people));
    }
    tables.push_back(pictures_table(pictures));
    return tables;
  };
  return make_supervised_study(
      {.notes = cohort->notes,
       .classes = {sedentary::level_names.begin(), sedentary::level_names.end() - 1},
       .metrics = {"accuracy", "balanced_accuracy", "mcc", "log_loss"},
       .baselines = {"persistence"},
       .make_problem = make_problem,
       .summarise = summarise},
      spec);
}

Predictions predict_levels(const PredictionRequest& request) {
  Options data = request.spec.data;
  // These describe the training people, and are no inputs.
  data.values.erase("places");
  data.values.erase("surveys");
  const Cohort cohort = sedentary::read_cohort(data, request.sources, request.resources.threads);
  const sedentary::NextLevelProblem problem(
      cohort.people, static_cast<Minute>(request.trial.target.integer("bucket_minutes")),
      Coverage::all);
  if (problem.observations().size() == 0) {
    throw InputError(fmt::format("{}: nobody has an activity sample to predict from",
                                 fmt::join(data.texts("path"), ", ")));
  }
  return predict_problem(request, problem, cohort.notes);
}

}  // namespace

StudyDefinition sedentary_study() {
  return {
      .name = "sedentary",
      .summary = "Predict how sedentary the next minutes will be, from phone sensors (He and Agu)",
      .builtin_spec = builtin_spec,
      .data_options = sedentary::cohort_options(),
      .evaluation_options = supervised_options({.folds = 3}),
      .parameters = {{.name = "category",
                      .fallback = std::string("current"),
                      .choices = {"history", "current", "all"}},
                     {.name = "bucket_minutes",
                      .kind = Kind::integer,
                      .fallback = usual_bucket_minutes,
                      .least = 1,
                      .most = sedentary::minutes_per_week,
                      .defines_target = true},
                     {.name = "order",
                      .kind = Kind::integer,
                      .fallback = std::int64_t{1},
                      .least = 1,
                      .most = sedentary::highest_order}},
      .models = supervised_models(),
      .load = load,
      .synthesize = sedentary::synthesize,
      .parts = {{.name = "grid"},
                {.name = "characterisation", .has_trials = false},
                {.name = "similar_people", .parameters = sedentary::grouping_parameters()}},
      .predict = predict_levels};
}

}  // namespace gridwalk
