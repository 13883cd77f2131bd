#include "engine/runtime/experiment.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include <fcntl.h>
#include <fmt/format.h>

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
  return conditions;
}

std::vector<Metric> ranked_metrics(const Study& study, const Options& search) {
  std::vector<Metric> metrics = study.metrics();
  for (const std::string& name : std::views::reverse(search.texts("objectives"))) {
    const auto found = std::ranges::find(metrics, name, &Metric::name);
    if (found == metrics.end()) {
      throw InputError("search.objectives: " + unknown_name("metric", name, names_of(metrics)));
    }
    std::rotate(metrics.begin(), found, found + 1);
  }
  return metrics;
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
  const std::vector<Proposal> proposals = propose(spec, definition);
  Sources sources;
  Experiment experiment{.study = load_study(spec, definition, sources, resources)};
  const Study& study = *experiment.study;
  RunRecord& run = experiment.run = {.conditions = conditions_of(spec, definition),
                                     .sources = sources.sorted(),
                                     .metrics = ranked_metrics(study, spec.search),
                                     .notes = study.notes(),
                                     .attributes = build_attributes()};
  experiment.trials = make_trials(proposals, definition, study, resources.threads);

  const Texts& paths = spec.data.texts("path");
  const bool generated = paths.empty() && definition.synthesize;
  const bool synthetic = generated || std::ranges::any_of(paths, is_marked_synthetic);
  if (synthetic) {
    run.notes.insert(run.notes.begin(), generated
                                            ? "No data was given, so this is small SYNTHETIC data."
                                            : "The data is SYNTHETIC.");
  }
  if (spec.search.has("trials") && std::ssize(proposals) < spec.search.integer("trials")) {
    run.notes.push_back(fmt::format("The space has only {} settings; all run.", proposals.size()));
  }
  for (const Trial& trial : experiment.trials) {
    if (!trial.shape.note.empty() && std::ranges::count(run.notes, trial.shape.note) == 0) {
      run.notes.push_back(trial.shape.note);
    }
  }
  run.attributes.insert(
      {{"study", spec.study}, {"spec", spec.text}, {"synthetic", to_text(Value(synthetic))}});
  return experiment;
}

void require_a_runnable_trial(const std::vector<Trial>& trials) {
  const auto runs = [](const Trial& trial) {
    return !trial.is_baseline && trial.shape.skipped.empty();
  };
  if (std::ranges::none_of(trials, runs)) {
    throw InputError("no trial can run: " + trials.front().shape.skipped);
  }
}

void write_synthetic(const StudyDefinition& definition, const SyntheticRequest& request) {
  File(request.folder / synthetic_mark, O_WRONLY | O_CREAT)
      .write("gridwalk synth wrote this folder. Nobody in it is real.\n");
  definition.synthesize(request);
}

TextMap build_attributes() {
  constexpr std::array<const char*, 3> build{
#include "engine/build.inc"
  };
  const auto [version, commit, libraries] = build;
  return {{"version", version},
          {"commit", commit},
          {"libraries",
           fmt::format("{}, {}, HDF5 {}", libraries, World::mpi_version(), hdf5_version())}};
}

}  // namespace gridwalk
