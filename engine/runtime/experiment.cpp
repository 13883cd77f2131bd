#include "engine/runtime/experiment.hpp"

#include <algorithm>
#include <utility>

#include <fcntl.h>
#include <fmt/ranges.h>

#include "engine/build/build.hpp"
#include "engine/runtime/world.hpp"
#include "engine/search/trials.hpp"
#include "engine/store/file.hpp"
#include "engine/store/result_file.hpp"
#include "engine/store/temporary_folder.hpp"
#include "engine/study/error.hpp"

namespace gridwalk {
namespace {

namespace fs = std::filesystem;

/// Hidden, so that readers of whole folders pass over it.
constexpr std::string_view synthetic_mark = ".gridwalk-synthetic";

bool is_marked_synthetic(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path / synthetic_mark, unreadable) ||
         fs::exists(path.parent_path() / synthetic_mark, unreadable);
}

std::string describe(const std::vector<Block>& space) {
  std::string text;
  for (const Block& block : space) {
    text += fmt::format("[{} draws={}", block.name, block.draws);
    for (const auto& [key, domain] : block.domains) {
      text += fmt::format(" {}=", key);
      if (const auto* range = std::get_if<Range>(&domain)) {
        text += fmt::format("{}..{}{}{}", range->min, range->max, range->log ? ",log" : "",
                            range->whole ? ",whole" : "");
        continue;
      }
      for (const char* mark = ""; const Value& choice : std::get<Choices>(domain)) {
        text += std::exchange(mark, "|") + to_text(choice);
      }
    }
    text += ']';
  }
  return text;
}

TextMap conditions_of(const Spec& spec, const StudyDefinition& definition) {
  TextMap conditions{{"study", spec.study}, {"seed", std::to_string(spec.seed)}};
  const auto add = [&](std::string_view section, const Options& options, const Parameters& keys) {
    for (const Parameter& key : keys) {
      // A split is part of each trial's key, so another one only widens the run.
      if (options.has(key.name) && key.kind != Kind::paths && key.name != "split") {
        conditions[fmt::format("{}.{}", section, key.name)] = to_text(options.at(key.name));
      }
    }
  };
  add("data", spec.data, definition.data_options);
  add("evaluation", spec.evaluation, definition.evaluation_options);
  if (spec.is_steered) {
    // Each trial follows from those before it, so only the number of trials may change.
    for (const char* key : {"sampler", "pruner", "lag", "objectives"}) {
      conditions[fmt::format("search.{}", key)] = to_text(spec.search.at(key));
    }
    if (spec.evaluation.has("split")) {
      conditions["evaluation.split"] = to_text(spec.evaluation.at("split"));
    }
    conditions["the space"] = describe(spec.space);
  }
  return conditions;
}

Metric objective_named(const std::string& name, const std::vector<Metric>& known, bool is_open) {
  const std::string bare = bare_objective(name);
  const bool has_direction = bare != name;
  const auto found = std::ranges::find(known, bare, &Metric::name);
  if (found == known.end() && !(is_open && has_direction)) {
    throw InputError(fmt::format("search.objectives: {}{}",
                                 unknown_name("metric", bare, names_of(known)),
                                 is_open ? "; write a program's own as max:NAME or min:NAME" : ""));
  }
  return has_direction ? Metric{bare, name.starts_with("max:")} : *found;
}

/// The objectives, and then the study's other metrics.
std::vector<Metric> ranked_metrics(const Study& study, const Options& search) {
  const std::vector<Metric> own = study.metrics();
  std::vector<Metric> known = own;
  known.push_back({"cost", false});
  std::vector<Metric> metrics;
  const auto add = [&](const Metric& metric) {
    const bool is_new = !std::ranges::contains(metrics, metric.name, &Metric::name);
    if (is_new) {
      metrics.push_back(metric);
    }
    return is_new;
  };
  for (const std::string& name : search.texts("objectives")) {
    if (!add(objective_named(name, known, study.has_open_metrics()))) {
      throw InputError(fmt::format("search.objectives names {} twice", name));
    }
  }
  if (metrics.empty() || !study.has_open_metrics()) {
    std::ranges::for_each(own, add);
  }
  return metrics;
}

/// A learner compares all its trials, so they must predict the same thing on the same folds.
void require_one_contest(const std::vector<Trial>& trials) {
  const std::string first = contest_of(trials.front());
  for (const Trial& trial : trials) {
    if (contest_of(trial) != first) {
      throw InputError(fmt::format(
          "an adaptive search needs one target and one split, but this spec has both '{}' and "
          "'{}'; give each one value",
          first, contest_of(trial)));
    }
  }
}

std::unique_ptr<Study> load_study(Spec spec, const StudyDefinition& definition, Sources& sources,
                                  const Resources& resources) {
  std::optional<TemporaryFolder> scratch;
  if (spec.data.texts("path").empty() && definition.synthesize) {
    scratch.emplace();
    write_synthetic(definition, {.folder = scratch->path(), .threads = resources.threads});
    spec.data.values["path"] = Texts{scratch->path()};
  }
  for (const std::string& path : spec.data.texts("path")) {
    if (!fs::exists(path)) {
      throw InputError(fmt::format("{}: there is no such file or folder", path));
    }
  }
  return definition.load(spec, sources, resources);
}

}  // namespace

Experiment load_experiment(const Spec& spec, const StudyDefinition& definition,
                           const Resources& resources) {
  // A space that is too large is refused before the time is spent on loading.
  std::vector<Proposal> proposals = propose(spec, definition);
  const auto settings = std::ssize(proposals);
  Sources sources;
  Experiment experiment{.study = load_study(spec, definition, sources, resources)};
  const Study& study = *experiment.study;
  RunRecord& run = experiment.run = {.conditions = conditions_of(spec, definition),
                                     .sources = sources.sorted(),
                                     .metrics = ranked_metrics(study, spec.search),
                                     .is_steered = spec.is_steered,
                                     .notes = study.notes(),
                                     .attributes = build_attributes()};
  experiment.trials = make_trials(std::move(proposals), definition, study, resources.threads);
  if (find_sampler(spec.search.text("sampler")).make_learner != nullptr && settings > 0) {
    require_one_contest(experiment.trials);
  }

  const Texts& paths = spec.data.texts("path");
  const bool generated = paths.empty() && definition.synthesize;
  const bool synthetic = generated || std::ranges::any_of(paths, is_marked_synthetic);
  if (synthetic) {
    run.notes.insert(run.notes.begin(), generated
                                            ? "No data was given, so this is small SYNTHETIC data."
                                            : "The data is SYNTHETIC.");
  }
  if (spec.search.has("trials") && settings > 0 && settings < spec.search.integer("trials")) {
    run.notes.push_back(fmt::format("The space has only {} settings; all run.", settings));
  }
  const auto has_one_fold = [](const Trial& trial) { return trial.shape.folds == 1; };
  if (spec.search.text("pruner") != "none" &&
      std::ranges::all_of(experiment.trials, has_one_fold)) {
    run.notes.emplace_back("There is one fold, so the pruner has no later folds to save.");
  }
  for (const Trial& trial : experiment.trials) {
    if (!trial.shape.note.empty() && !std::ranges::contains(run.notes, trial.shape.note)) {
      run.notes.push_back(trial.shape.note);
    }
  }
  run.attributes.insert(
      {{"study", spec.study}, {"spec", spec.text}, {"synthetic", to_text(Value(synthetic))}});
  run.attributes["spec_folder"] = spec.folder.string();
  if (!spec.parts.empty()) {
    run.attributes["parts"] = fmt::to_string(fmt::join(spec.parts, " "));
  }
  return experiment;
}

void require_a_runnable_trial(const std::vector<Trial>& trials) {
  const auto runs = [](const Trial& trial) {
    return !trial.is_baseline && trial.shape.skipped.empty();
  };
  if (!trials.empty() && std::ranges::none_of(trials, runs)) {
    throw InputError("no trial can run: " + trials.front().shape.skipped);
  }
}

std::string count_trials(const std::vector<Trial>& trials) {
  const auto baselines = std::ranges::count(trials, true, &Trial::is_baseline);
  std::int64_t tasks = 0;
  for (const Trial& trial : trials) {
    tasks += trial.shape.skipped.empty() ? trial.shape.folds : 0;
  }
  return fmt::format("Trials: {}, and baselines: {}. Tasks: {}.", std::ssize(trials) - baselines,
                     baselines, tasks);
}

std::int64_t cores_filled(const Spec& spec, const std::vector<Trial>& trials) {
  std::int64_t cores = 0;
  std::int64_t open = spec.is_steered ? spec.search.integer("lag") : std::ssize(trials);
  for (const Trial& trial : trials) {
    if (!trial.is_baseline && trial.shape.skipped.empty() && open-- > 0) {
      cores += std::int64_t{trial.threads()} * trial.shape.folds;
    }
  }
  return cores;
}

void write_synthetic(const StudyDefinition& definition, const SyntheticRequest& request) {
  File(request.folder / synthetic_mark, O_WRONLY | O_CREAT)
      .write("gridwalk synth wrote this folder. Nobody in it is real.\n");
  definition.synthesize(request);
}

TextMap build_attributes() {
  const auto [version, commit, libraries] = this_build;
  return {{"version", version},
          {"commit", commit},
          {"libraries",
           fmt::format("{}, {}, HDF5 {}", libraries, World::mpi_version(), hdf5_version())}};
}

}  // namespace gridwalk
