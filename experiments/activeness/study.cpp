#include "experiments/activeness/study.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include <fmt/format.h>

#include "engine/page/pictures.hpp"
#include "engine/study/hash.hpp"
#include "experiments/activeness/baselines.hpp"
#include "experiments/activeness/description.hpp"
#include "experiments/activeness/models.hpp"
#include "experiments/activeness/scores.hpp"
#include "experiments/activeness/stored_models.hpp"
#include "experiments/activeness/sweeps.hpp"
#include "experiments/activeness/synthesize.hpp"
#include "experiments/activeness/tables.hpp"
#include "experiments/toolkit/memo.hpp"
#include "kernels/stats/folds.hpp"

namespace gridwalk {
namespace activeness {
namespace {

constexpr std::string_view builtin_spec =
#include "experiments/activeness/spec.toml.inc"
    ;
constexpr std::string_view pictures =
#include "experiments/activeness/pictures.toml.inc"
    ;

/// Seconds to forecast by a baseline, and to score, one value.
constexpr double cost_of_value = 5e-8;

/// All that a fit depends on. The days to predict, and who else is tested, are no part of it.
std::string fit_name(const Trial& trial, const Panel& panel, const Person& person) {
  Setting setting = trial.setting;
  setting.values.erase("predict_days");
  return fmt::format("{} {} {}", to_text(setting), panel.training_days, person.name);
}

class ActivenessStudy final : public Study {
 public:
  ActivenessStudy(Cohort cohort, const Spec& spec)
      : cohort_(std::move(cohort)),
        history_minutes_(spec.evaluation.integer("history_minutes")),
        sweeps_(plan_sweeps(spec.space, activeness_study(), cohort_, history_minutes_)),
        seed_(spec.seed),
        is_steered_(spec.is_steered) {}

  Texts notes() const override {
    Texts notes = cohort_.notes;
    for (const auto& [name, blocks, panel] : sweeps_) {
      if (panel.people.size() < cohort_.people.size()) {
        notes.push_back(fmt::format(
            "The sweep {} leaves out {} of {} people, whose records cannot serve its lengths.",
            name, cohort_.people.size() - panel.people.size(), cohort_.people.size()));
      }
    }
    return notes;
  }

  std::vector<Metric> metrics() const override {
    std::vector<Metric> all;
    all.reserve(metric_names.size());
    for (const std::string_view name : metric_names) {
      all.push_back({std::string(name), false});
    }
    for (const Signal signal : all_signals) {
      const auto has_it = [&](const Person& one) {
        return std::ranges::count(one.signals, signal);
      };
      for (const std::string_view name : metric_names) {
        if (std::ranges::any_of(cohort_.people, has_it)) {
          all.push_back({fmt::format("{}_{}", name, signal_names[signal]), false});
        }
      }
    }
    return all;
  }

  Texts baselines() const override { return baseline_names(); }

  std::vector<TrialShape> shapes(const Trial& trial) const override {
    std::vector<TrialShape> all;
    for (const Sweep& sweep : sweeps_) {
      if (trial.is_baseline ? sweep.allows(trial.target) : sweep.name == trial.block) {
        all.push_back(shape_of(trial, sweep.panel));
      }
    }
    return all;
  }

  void prepare(std::span<const Trial> trials, Team& /*team*/,
               const Resources& /*resources*/) override {
    uses_of_fit_.clear();
    shared_fits_.clear();
    for (const Trial& trial : trials) {
      const Panel panel = panel_named(trial.shape.split);
      for (const std::size_t person : panel.people) {
        ++uses_of_fit_[fit_name(trial, panel, cohort_.people[person])];
      }
    }
  }

  Outcome run(const Task& task, const std::stop_token& stop) const override {
    if (task.fold == final_fold) {
      return run_on_people_aside(task, stop);
    }
    const Case one = case_of(task.trial, task.fold);
    Outcome outcome{.test_rows = std::ssize(one.parts.test)};
    Matrix<float> values;
    if (task.trial.is_baseline) {
      Stopwatch stopwatch(task.threads);
      values = baseline_forecasts(one);
      outcome.predict = stopwatch.lap();
    } else {
      values = fit_and_forecast(task, one, {task.threads, stop}, outcome);
    }
    const Forecasts forecasts{one.parts.test, values};
    const Tally tally{errors_of(one.person, forecasts), find_low_activeness(one.person, forecasts)};
    outcome.scores = all_scores(tally.errors);
    outcome.details = to_bytes(std::array{tally});
    outcome.held_out = to_bytes(values.values());
    return outcome;
  }

  RefitShape refit_shape(const Trial& trial) const override {
    return {.pieces = static_cast<int>(panel_named(trial.shape.split).people.size())};
  }

  Outcome refit(const Task& task, const std::stop_token& stop) const override {
    const Panel panel = panel_named(task.trial.shape.split);
    const Person& person = cohort_.people[panel.people[task.piece()]];
    const Lengths lengths = lengths_of(task.trial, panel);
    Fit fit = fit_case({task.trial.setting, person, lengths, latest_parts(person, lengths)},
                       task.seed, {task.threads, stop}, task.checkpoint);
    return {.train = fit.timing,
            .train_rows = fit.windows,
            .epochs = fit.epochs,
            .iterations = fit.steps,
            .model = pack_person(person, std::move(fit.models))};
  }

  std::vector<Table> summarise(std::span<const CompleteTrial> trials,
                               const Resources& /*resources*/) const override {
    std::vector<Table> tables{sweeps_table(trials, sweeps_), people_table(trials, cohort_),
                              low_activeness_table(trials), correlations_table(cohort_),
                              autocorrelations_table(cohort_)};
    tables.push_back(predictions_table(trials, std::bind_front(&ActivenessStudy::case_of, this)));
    tables.push_back(pictures_table(pictures));
    std::erase_if(tables, [](const Table& table) { return table.rows() == 0; });
    return tables;
  }

  Table rows(const Trial& trial) const override {
    std::vector<Case> cases;
    cases.reserve(trial.shape.folds);
    for (int fold = 0; fold < trial.shape.folds; ++fold) {
      cases.push_back(case_of(trial, fold));
    }
    return windows_table(cases);
  }

 private:
  /// A steered search sets the last fifth of a sweep's people aside, if it has more than one.
  int people_aside(const Panel& panel) const {
    const auto people = static_cast<int>(panel.people.size());
    return is_steered_ && people > 1 ? std::max(1, (people + 2) / 5) : 0;
  }

  /// Each gets a model of their own, as in any fold, and the scores are their means.
  Outcome run_on_people_aside(Task task, const std::stop_token& stop) const {
    const int people = people_aside(panel_named(task.trial.shape.split));
    Outcome all;
    std::map<std::string, Reals> scores;
    for (int person = 0; person < people; ++person) {
      task.fold = task.trial.shape.folds + person;
      const Outcome one = run(task, stop);
      all.train += one.train;
      all.predict += one.predict;
      all.train_rows += one.train_rows;
      all.test_rows += one.test_rows;
      for (const auto& [name, score] : one.scores) {
        scores[name].push_back(score);
      }
    }
    for (const auto& [name, each] : scores) {
      all.scores[name] = FoldMean(each, 0).mean();
    }
    return all;
  }

  /// A baseline needs one slot of input, and learns from all days before the test.
  Lengths lengths_of(const Trial& trial, const Panel& panel) const {
    const Setting& setting = trial.setting;
    return {trial.is_baseline ? cohort_.step_minutes : setting.integer("input_minutes"),
            setting.integer("output_minutes"),
            trial.is_baseline ? panel.training_days : setting.integer("train_days"),
            setting.integer("predict_days")};
  }

  Case case_for(const Trial& trial, const Panel& panel, std::size_t fold) const {
    const Person& person = cohort_.people[panel.people[fold]];
    const Lengths lengths = lengths_of(trial, panel);
    return {trial.setting, person, lengths,
            parts_of(person, lengths, {panel.training_days, history_minutes_})};
  }

  Case case_of(const Trial& trial, int fold) const {
    return case_for(trial, panel_named(trial.shape.split), fold);
  }

  TrialShape shape_of(const Trial& trial, const Panel& panel) const {
    const Lengths lengths = lengths_of(trial, panel);
    const Boundary boundary{panel.training_days, history_minutes_};
    TrialShape shape{.split = split_name(panel),
                     .folds = std::max<int>(panel.people.size(), 1),
                     .cost = 0,
                     .skipped = obstacle_to(lengths, boundary, cohort_.step_minutes)};
    if (shape.skipped.empty() && !trial.is_baseline) {
      shape.skipped = obstacle_to_model(trial.setting, lengths);
    }
    if (shape.skipped.empty() && panel.people.empty()) {
      shape.skipped = "no record serves the sweep's lengths";
    }
    for (int fold = 0; fold < shape.folds && shape.skipped.empty(); ++fold) {
      const Case one = case_for(trial, panel, fold);
      if (!is_long_enough(one.person, lengths, boundary)) {
        shape.skipped = fmt::format("the sweep's records do not last {} days beyond day {}",
                                    lengths.predict_days, boundary.day);
      } else if (!one.parts.complete()) {
        shape.skipped = "gaps in the sweep's records leave too few windows of these lengths";
      }
      const double values =
          one.person.slots_in_days(lengths.predict_days) * one.person.signals.size();
      const Needs needs = trial.is_baseline ? Needs() : needs_of(one);
      shape.rows += std::ssize(one.parts.test);
      shape.cost += (needs.seconds + cost_of_value * values) / shape.folds;
      shape.memory_bytes = std::max(shape.memory_bytes, needs.bytes + 32 * values);
    }
    shape.folds -= people_aside(panel);
    shape.has_rows_aside = people_aside(panel) > 0;
    return shape;
  }

  Matrix<float> fit_and_forecast(const Task& task, const Case& one, const Resources& resources,
                                 Outcome& outcome) const {
    const Trial& trial = task.trial;
    const std::string name = fit_name(trial, panel_named(trial.shape.split), one.person);
    const auto make = [&] {
      return std::make_unique<Fit>(
          fit_case(one, stable_hash(name, seed_), resources, task.checkpoint));
    };
    const auto uses = uses_of_fit_.find(name);
    const auto own = uses != uses_of_fit_.end() && uses->second > 1 ? nullptr : make();
    const Fit& fit = own ? *own : shared_fits_.get(name, make);
    outcome.validation = fit.validation;
    outcome.train = fit.timing;
    outcome.train_rows = fit.windows;
    outcome.epochs = fit.epochs;
    outcome.iterations = fit.steps;
    outcome.training_losses = fit.training_losses;
    outcome.validation_losses = fit.validation_losses;
    Stopwatch stopwatch(resources.threads);
    Matrix<float> values = forecast_with(fit, one.person, one.parts.test, resources);
    outcome.predict = stopwatch.lap();
    return values;
  }

  Cohort cohort_;
  std::int64_t history_minutes_;
  std::vector<Sweep> sweeps_;
  std::uint64_t seed_;
  bool is_steered_;
  std::map<std::string, int> uses_of_fit_;
  /// Only fits that several trials use are kept.
  Memo<Fit> shared_fits_;
};

std::unique_ptr<Study> load(const Spec& spec, Sources& sources, const Resources& resources) {
  return std::make_unique<ActivenessStudy>(
      put_on_grid(read_people(spec.data, sources, resources.threads), spec.data, resources.threads),
      spec);
}

}  // namespace
}  // namespace activeness

StudyDefinition activeness_study() {
  return {.name = "activeness",
          .summary = "Forecast heart rate, steps and calories with recurrent networks (Kim et al.)",
          .builtin_spec = activeness::builtin_spec,
          .data_options = activeness::cohort_options(),
          .evaluation_options = {{.name = "history_minutes",
                                  .kind = Kind::integer,
                                  .fallback = 120L,
                                  .least = 1,
                                  .most = 10'080}},
          .parameters = activeness::length_parameters(),
          .models = activeness::model_schemas(),
          .load = activeness::load,
          .synthesize = activeness::synthesize,
          .predict = activeness::forecast_next_windows};
}

}  // namespace gridwalk
