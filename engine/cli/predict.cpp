#include <algorithm>
#include <iostream>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "engine/cli/csv_output.hpp"
#include "engine/cli/model_commands.hpp"
#include "engine/report/console.hpp"
#include "engine/report/ranking.hpp"
#include "engine/report/render.hpp"
#include "engine/runtime/limits.hpp"
#include "engine/runtime/recorded_run.hpp"
#include "engine/runtime/refit.hpp"
#include "engine/search/trials.hpp"
#include "engine/store/result_file.hpp"
#include "engine/study/error.hpp"

namespace gridwalk {
namespace {

struct TrialModel {
  const TrialEntry* entry = nullptr;
  std::vector<Bytes> pieces;
};

/// From the file alone: a run that is widening it may be replacing its model.
Ledger finished_ledger(const std::string& file) {
  require_result_file(file);
  const ResultFile opened(file);
  const auto state = opened.attributes().find("state");
  if (state == opened.attributes().end() || state->second != "finished") {
    throw InputError(file + ": its run is unfinished, so it has no winner yet; resume the run");
  }
  Ledger ledger;
  if (!ledger.replay(opened.journal()).empty() || !ledger.run()) {
    throw InputError(
        file +
        ": its journal, which holds the model, is damaged; the run's own command repairs it");
  }
  return ledger;
}

/// It takes the pieces out of the ledger, as they can be large.
std::optional<TrialModel> take_stored_model(Ledger& ledger, std::optional<std::int64_t> number) {
  const auto has_failed = [](const auto& refit) { return !refit.second.error.empty(); };
  for (const TrialEntry* entry : ledger.trials()) {
    if (!entry->refits.empty() && std::ranges::none_of(entry->refits, has_failed) &&
        number.value_or(entry->trial.number) == entry->trial.number) {
      TrialModel model{entry};
      for (auto& [fold, task] : std::views::reverse(ledger.find(entry->trial.key)->refits)) {
        model.pieces.push_back(std::move(task.outcome.model));
      }
      return model;
    }
  }
  return {};
}

Experiment load_training_data(const RunRecord& run, const Spec& spec, const PredictOptions& options,
                              const StudyDefinition& definition, const Resources& resources) {
  try {
    return reload_experiment(run, spec, definition, resources);
  } catch (const InputError& error) {
    throw InputError(fmt::format(
        "{} holds no model{}, and the training data cannot be had to fit one: {}. If it has moved, "
        "give it as --training",
        options.source.spec, options.trial ? fmt::format(" of trial {}", *options.trial) : "",
        error.what()));
  }
}

/// The very model that the sweep would have stored.
TrialModel fit_afresh(const Ledger& ledger, const PredictOptions& options,
                      const std::vector<StudyDefinition>& studies, const Machine& machine) {
  const RunRecord& run = ledger.run().value();
  const Spec spec =
      recorded_spec(run, {.spec = options.source.spec, .data = options.training}, studies);
  const Resources resources{.threads = machine.cores};
  const Experiment experiment =
      load_training_data(run, spec, options, find_study(studies, spec.study), resources);
  const ModelChoice choice = choose_model(ledger, *experiment.study, options.trial);
  if (!choice.shape.obstacle.empty()) {
    throw InputError(fmt::format("{}: {}", options.source.spec, describe_obstacle(choice)));
  }
  const Trial& trial = choice.entry->trial;
  say(
      fmt::format("The file holds no model of trial {0}, so it is fitted first. To store it, run "
                  "the sweep again with --set output.model={0}",
                  trial.number));
  SoloTeam alone;
  experiment.study->prepare({&trial, 1}, alone, resources);
  TrialModel model{choice.entry};
  for (int piece = 0; piece < choice.shape.pieces; ++piece) {
    Task task = make_task(trial, first_refit_fold - piece, spec.seed);
    task.threads = std::min(task.threads, machine.cores);
    use_threads(task.threads, machine.processors);
    model.pieces.push_back(experiment.study->refit(task, {}).model);
  }
  use_threads(machine.cores, machine.processors);
  return model;
}

/// Says what is applied, and how far it deserves trust.
void introduce(const Ledger& ledger, const TrialEntry& entry) {
  const RunRecord& run = ledger.run().value();
  const Metric& metric = run.metrics.front();
  const Trial& trial = entry.trial;
  say(fmt::format("Applying trial {}: {}. Its {} in the sweep was {:.4g}.", trial.number,
                  to_text(trial.setting), metric.name,
                  score_over_folds(entry, metric.name).mean()));
  const auto baselines = baselines_in(ledger.trials());
  if (const auto rivals = baselines.find(contest_of(trial)); rivals != baselines.end()) {
    const TrialEntry& best = *winner_of(rivals->second, metric);
    if (standing_of(best, metric).merit >= standing_of(entry, metric).merit) {
      say(fmt::format("It did NOT beat the baseline {}, which had {:.4g}.", best.trial.model(),
                      score_over_folds(best, metric.name).mean()));
    }
  }
  if (run.attributes.at("synthetic") == "true") {
    say("The model is from SYNTHETIC data.");
  }
}

}  // namespace

void predict_from_file(const PredictOptions& options, const std::vector<StudyDefinition>& studies) {
  const std::string& file = options.source.spec;
  Ledger ledger = finished_ledger(file);
  const RunRecord& run = ledger.run().value();
  const Spec spec = recorded_spec(run, options.source, studies);
  const StudyDefinition& definition = find_study(studies, spec.study);
  if (!definition.predict) {
    throw InputError(fmt::format("{}: the study {} has no models to apply", file, spec.study));
  }
  for (const std::string& path : options.source.data) {
    if (!std::filesystem::exists(path)) {
      throw InputError(path + ": there is no such file or folder");
    }
  }
  if (std::error_code absent; std::filesystem::equivalent(options.output, file, absent)) {
    throw InputError(file + " is the result file; choose another --out");
  }
  const Machine machine = survey_alone(options.allowance);
  use_threads(machine.cores, machine.processors);
  std::optional<TrialModel> model = take_stored_model(ledger, options.trial);
  if (!model) {
    model = fit_afresh(ledger, options, studies, machine);
  }
  introduce(ledger, *model->entry);

  Sources sources;
  const Predictions predictions = definition.predict(
      {spec, model->entry->trial, model->pieces, sources, {.threads = machine.cores}});
  std::ranges::for_each(predictions.notes, say);
  if (options.output.empty()) {
    render(std::cout, predictions.table, Format::csv);
    return;
  }
  std::vector<Source> data_files = sources.sorted();
  data_files.insert(data_files.end(), run.sources.begin(), run.sources.end());
  write_csv_output(options.output, predictions.table, data_files);
  say(fmt::format("Wrote {} rows to {}.", predictions.table.rows(), options.output.string()));
}

}  // namespace gridwalk
