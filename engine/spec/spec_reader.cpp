#include "engine/spec/spec_reader.hpp"

#include <algorithm>
#include <sstream>

#include <fmt/format.h>

#include "engine/search/pruner.hpp"
#include "engine/search/sampler.hpp"
#include "engine/search/space.hpp"
#include "engine/spec/block_reader.hpp"
#include "engine/spec/changes.hpp"
#include "engine/spec/parts.hpp"
#include "engine/spec/toml_values.hpp"
#include "engine/study/error.hpp"

namespace gridwalk {
namespace {

namespace fs = std::filesystem;

toml::table parse_builtin(const StudyDefinition& study) {
  return parse_toml(study.builtin_spec, "the built-in spec " + study.name);
}

toml::table parse_named(const std::string& name, const std::vector<StudyDefinition>& studies) {
  if (!fs::is_regular_file(name)) {
    if (name.find_first_of("./") != std::string::npos) {
      throw InputError(fmt::format("{}: there is no such spec file", name));
    }
    return parse_builtin(find_study(studies, name));
  }
  return read_toml(name);
}

const StudyDefinition& study_of(const toml::table& spec,
                                const std::vector<StudyDefinition>& studies) {
  const toml::node* node = spec.get("study");
  if (node == nullptr) {
    fail_at(spec, "the spec must name its study, as in study = \"table\"");
  }
  const Value name = read_value(*node, {.name = "study", .choices = names_of(studies)});
  return find_study(studies, std::get<std::string>(name));
}

/// Adds what a spec may leave out: the blocks of other parts, and the name of an open model.
void complete_space(toml::array& space, const StudyDefinition& study) {
  if (!study.parts.empty()) {
    add_builtin_parts(space, std::move(*parse_builtin(study)["space"].as_array()), study);
  }
  if (const ModelSchema* open = open_model(study)) {
    for (toml::node& block : space) {
      block.as_table()->insert("model", open->name);
    }
  }
}

Parameters search_options() {
  return {{.name = "sampler", .fallback = std::string("grid"), .choices = names_of(samplers())},
          {.name = "trials",
           .kind = Kind::integer,
           .fallback = 100L,
           .least = 1,
           .most = most_settings},
          {.name = "objectives", .kind = Kind::texts, .fallback = Texts{}},
          {.name = "pruner", .fallback = std::string("none"), .choices = names_of(pruners())},
          {.name = "lag", .kind = Kind::integer, .fallback = 8L, .least = 1}};
}

Parameters budget_options() {
  return {{.name = "core_hours", .kind = Kind::real, .least = 1e-9},
          {.name = "wall_time", .kind = Kind::duration, .least = 1e-3},
          {.name = "task_time", .kind = Kind::duration, .least = 1e-3}};
}

Parameters output_options(const StudyDefinition& study) {
  return {{.name = "predictions",
           .fallback = std::string("best"),
           .choices = {"best", "front", "all", "none"}},
          {.name = "model", .fallback = std::string(study.predict ? "true" : "false")}};
}

void check_model_option(const toml::table& table, const std::string& model) {
  constexpr std::size_t most_digits = 18;
  const bool is_number = !model.empty() && model.size() <= most_digits &&
                         model.find_first_not_of("0123456789") == std::string::npos;
  if (!is_number && model != "true" && model != "false") {
    fail_at(*table["output"]["model"].node(),
            "output.model must be true, false or the number of a trial");
  }
}

Options read_data(const toml::table& table, const StudyDefinition& study, const Texts& paths) {
  Parameters parameters = study.data_options;
  parameters.push_back({.name = "path", .kind = Kind::paths, .fallback = Texts{}});
  Options data = read_options(table, "data", parameters);
  if (!paths.empty()) {
    Texts absolute;
    for (const std::string& path : paths) {
      if (path.empty()) {
        throw InputError("--data: a path is empty");
      }
      absolute.push_back(fs::absolute(path));
    }
    data.values["path"] = absolute;
  }
  return data;
}

std::string resolved_text(const Spec& spec, toml::table table) {
  table.insert_or_assign("seed", static_cast<std::int64_t>(spec.seed));
  table.insert_or_assign("data", to_toml(spec.data));
  table.insert_or_assign("evaluation", to_toml(spec.evaluation));
  table.insert_or_assign("search", to_toml(spec.search));
  table.insert_or_assign("output", to_toml(spec.output));
  if (spec.space.empty()) {
    table.erase("space");
  }
  std::ostringstream text;
  text << table << '\n';
  return text.str();
}

}  // namespace

const StudyDefinition& find_study(const std::vector<StudyDefinition>& studies,
                                  std::string_view name) {
  const auto found = std::ranges::find(studies, name, &StudyDefinition::name);
  if (found == studies.end()) {
    throw InputError(unknown_name("study", name, names_of(studies)));
  }
  return *found;
}

Spec read_spec(const SpecRequest& request, const std::vector<StudyDefinition>& studies) {
  toml::table table = request.text.empty() ? parse_named(request.spec, studies)
                                           : parse_toml(request.text, request.spec);
  const Texts sections{"study",  "seed",   "parts",  "data", "evaluation",
                       "search", "budget", "output", "space"};
  check_keys(table, "key", sections);
  if (!table.contains("space")) {
    toml::table builtin = parse_builtin(study_of(table, studies));
    table.insert("space", std::move(*builtin["space"].as_array()));
  }
  if (!table["space"].is_array_of_tables()) {
    fail_at(table.at("space"), "each block of the space must start with [[space]]");
  }
  complete_space(*table["space"].as_array(), study_of(table, studies));
  for (const std::string& change : request.changes) {
    apply_change(table, change);
  }
  check_keys(table, "key", sections);
  toml::array& space = *table["space"].as_array();
  if (!request.only.empty()) {
    keep_blocks(space, request.only);
  }

  const StudyDefinition& study = study_of(table, studies);
  Spec spec{.study = study.name,
            .folder = request.folder.empty() ? fs::absolute(request.spec).parent_path()
                                             : fs::absolute(request.folder),
            .data = read_data(table, study, request.data),
            .evaluation = read_options(table, "evaluation", study.evaluation_options),
            .search = read_options(table, "search", search_options()),
            .budget = read_options(table, "budget", budget_options()),
            .output = read_options(table, "output", output_options(study)),
            .parts = choose_parts(table, study, request.only)};
  check_model_option(table, spec.output.text("model"));
  if (const toml::node* seed = table.get("seed")) {
    spec.seed = std::get<std::int64_t>(
        read_value(*seed, {.name = "seed", .kind = Kind::integer, .least = 0}));
  }
  if (spec.search.text("sampler") == "grid" && table["search"]["trials"]) {
    fail_at(*table["search"]["trials"].node(),
            "a grid runs all its trials; to draw some, set search.sampler to \"random\"");
  }
  if (spec.search.text("sampler") == "grid") {
    spec.search.values.erase("trials");
  }
  for (const toml::node& block : space) {
    spec.space.push_back(read_block(*block.as_table(), study));
  }
  spec.is_steered = find_sampler(spec.search.text("sampler")).make_learner != nullptr ||
                    spec.search.text("pruner") != "none";
  spec.text = resolved_text(spec, table);
  return spec;
}

}  // namespace gridwalk
