#include "experiments/command/study.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "engine/store/schema.hpp"
#include "engine/study/error.hpp"
#include "experiments/command/table_model.hpp"
#include "experiments/table/predict.hpp"
#include "experiments/table/read.hpp"
#include "experiments/table/study.hpp"
#include "experiments/toolkit/evaluation/metrics.hpp"

namespace gridwalk {
namespace {

using command::Program;

constexpr std::string_view builtin_spec =
#include "experiments/command/spec.toml.inc"
    ;

/// Whether a score of this name would share a column of the result with something else.
bool is_taken(const Spec& spec, const std::string& name) {
  const auto has_it = [&](const Block& block) { return block.domains.contains(name); };
  return name.empty() || name == "." || is_reserved_column(name) ||
         std::ranges::any_of(spec.space, has_it) || name == "memory_gib" || name == "gpus";
}

/// A program that scores itself.
class ScoringProgram final : public Study {
 public:
  ScoringProgram(const Spec& spec, Sources& sources) : spec_(spec), program_(spec, {}, sources) {
    for (const std::string& objective : spec.search.texts("objectives")) {
      required_.push_back(bare_objective(objective));
    }
    if (required_.empty()) {
      required_.emplace_back("value");
    }
    std::erase(required_, "cost");
    for (const std::string& name : required_) {
      if (is_taken(spec, name)) {
        throw InputError(fmt::format(
            "the metric '{}' has the name of a parameter or of a result column; rename one", name));
      }
    }
  }

  Texts notes() const override { return {"There is no table, so the program scores itself."}; }
  std::vector<Metric> metrics() const override { return {{"value", false}}; }
  bool has_open_metrics() const override { return true; }

  std::vector<TrialShape> shapes(const Trial& trial) const override {
    TrialShape shape{.folds = static_cast<int>(spec_.evaluation.integer("folds"))};
    if (trial.model() == command::program_model) {
      Program::add_needs(trial, shape);
    } else {
      shape.skipped = trial.model() + " needs a table in data.path";
    }
    return {shape};
  }

  Outcome run(const Task& task, const std::stop_token& stop) const override {
    const command::Account account = program_.run(task, {}, stop);
    if (!account.scores) {
      account.fail("the program's last line is neither a number nor a JSON object");
    }
    for (const std::string& name : required_) {
      if (!account.scores->contains(name)) {
        account.fail(fmt::format(
            "the program's last line has no {}; search.objectives names the metrics", name));
      }
      if (const double score = account.scores->at(name); !std::isfinite(score)) {
        account.fail(fmt::format("the program gave {} as its {}", score, name));
      }
    }
    Outcome outcome{.train = account.train, .predict = account.predict, .cost = account.cost};
    for (const auto& [name, score] : *account.scores) {
      outcome.scores[is_taken(spec_, name) ? "reported_" + name + "_" : name] = score;
    }
    return outcome;
  }

  RefitShape refit_shape(const Trial& /*trial*/) const override {
    return {.obstacle = outside_model_obstacle};
  }

  Table rows(const Trial& /*trial*/) const override {
    throw InputError("there are no rows, as the spec names no table");
  }

 private:
  Spec spec_;
  Program program_;
  Texts required_;
};

void check_parameter_names(const Spec& spec, const Texts& metrics) {
  for (const Block& block : spec.space) {
    for (const auto& [name, domain] : block.domains) {
      const bool is_ours = name == "seed" || name == "cost" ||
                           std::ranges::contains(metrics, name) ||
                           std::ranges::contains(command::table_files, name);
      if (is_ours || is_reserved_parameter(name)) {
        throw InputError(
            fmt::format("the block '{}' has a parameter named {}, which gridwalk "
                        "uses itself; rename it",
                        block.name, name));
      }
    }
  }
}

std::unique_ptr<Study> load(Spec spec, Sources& sources, const Resources& resources) {
  const bool has_table = !spec.data.texts("path").empty();
  spec.evaluation.values.emplace("folds", has_table ? EvaluationDefaults().folds : 1);
  if (!has_table && spec.data.has("target")) {
    throw InputError("data.target names a column, but there is no table; give data.path or --data");
  }
  if (!has_table) {
    check_parameter_names(spec, {});
    return std::make_unique<ScoringProgram>(spec, sources);
  }
  if (spec.evaluation.integer("folds") < 2) {
    throw InputError("with a table, evaluation.folds must be at least 2");
  }
  const Program program(spec, command::table_files, sources);
  SupervisedData data = load_table(spec, sources, resources);
  check_parameter_names(spec, metrics_for(data.classes.size()));
  data.outside_model = command::table_model(program, data.classes);
  return make_supervised_study(std::move(data), spec);
}

}  // namespace

StudyDefinition command_study() {
  StudyDefinition study{.name = "command",
                        .summary = "Sweep any program, alone or as a model of a table",
                        .builtin_spec = builtin_spec,
                        .data_options = table::dataset_options(),
                        .evaluation_options = supervised_options(),
                        .models = supervised_models(),
                        .load = load,
                        .predict = table::predict_rows};
  study.data_options.push_back({.name = "command", .kind = Kind::texts, .fallback = Texts{}});
  study.data_options.push_back({.name = "depends", .kind = Kind::paths, .fallback = Texts{}});
  // Its default depends on whether there is a table.
  Parameter& folds = *std::ranges::find(study.evaluation_options, "folds", &Parameter::name);
  folds.fallback.reset();
  folds.least = 1;
  study.models.push_back(
      {.name = std::string(command::program_model),
       .parameters =
           {{.name = "memory_gib", .kind = Kind::real, .fallback = 0.0, .least = 0},
            {.name = "gpus", .kind = Kind::integer, .fallback = 0L, .least = 0, .most = 1024}},
       .is_open = true});
  return study;
}

}  // namespace gridwalk
