#include "experiments/command/program.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <set>

#include <absl/strings/str_replace.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include "engine/store/file.hpp"
#include "engine/study/error.hpp"
#include "engine/study/passing_error.hpp"
#include "experiments/command/process.hpp"

namespace gridwalk::command {
namespace {

namespace fs = std::filesystem;

/// Replaces each {name} once, so a value that itself holds braces stays as it is. {{name}} gives
/// {name}, and braces around anything but a name are left alone.
std::string fill(std::string_view text,
                 const std::function<std::string(const std::string&)>& value) {
  constexpr std::string_view letters =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-0123456789";
  std::string filled;
  while (!text.empty()) {
    const std::size_t braces = text.starts_with("{{") ? 2 : 1;
    const std::size_t end = std::min(text.find_first_not_of(letters, braces), text.size());
    const std::string name(text.substr(std::min(braces, end), end - braces));
    if (text.front() == '{' && !name.empty() && std::isdigit(name.front()) == 0 &&
        text.substr(end).starts_with(std::string(braces, '}'))) {
      filled += braces == 2 ? '{' + name + '}' : value(name);
      text.remove_prefix(end + braces);
    } else {
      filled += text.front();
      text.remove_prefix(1);
    }
  }
  return filled;
}

bool runs_program(const Block& block) {
  return std::ranges::contains(std::get<Choices>(block.domains.at("model")),
                               Value(std::string(program_model)));
}

/// A parameter that the command never gets, or a placeholder with no parameter, is a slip.
void check_placeholders(const Texts& command, const Block& block, const Texts& files) {
  Texts known{"seed", "fold", "threads"};
  known.insert(known.end(), files.begin(), files.end());
  for (const auto& [name, domain] : block.domains) {
    known.push_back(name);
  }
  std::set<std::string> used{"model", "threads", "memory_gib", "gpus"};
  for (const std::string& argument : command) {
    fill(argument, [&](const std::string& name) {
      if (!std::ranges::contains(known, name)) {
        throw InputError(
            fmt::format("data.command, for the block '{}': {}; write {{{{{}}}}} to "
                        "pass the braces on",
                        block.name, unknown_name("placeholder", name, known), name));
      }
      return *used.insert(name).first;
    });
  }
  const bool runs_nothing_else = std::get<Choices>(block.domains.at("model")).size() == 1;
  for (const auto& [name, domain] : block.domains) {
    if (runs_nothing_else && !used.contains(name)) {
      throw InputError(fmt::format("the block '{}' sets {}, but data.command has no {{{}}}",
                                   block.name, name, name));
    }
  }
  for (const std::string& name : files) {
    if (!used.contains(name)) {
      throw InputError(fmt::format("with a table, data.command must hold {{{}}}", name));
    }
  }
}

void add_to_sources(const fs::path& path, Sources& sources) {
  if (fs::is_directory(path)) {
    for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
      // Running a program changes these by itself.
      const std::string inner = entry.path().filename();
      if (!inner.starts_with('.') && inner != "__pycache__" && !inner.ends_with(".h5.journal") &&
          !(entry.is_symlink() && entry.is_directory())) {
        add_to_sources(entry, sources);
      }
    }
  } else if (fs::is_regular_file(path)) {
    sources.add(path, read_whole_file(path));
  }
}

void note_files(const Spec& spec, Sources& sources) {
  for (const std::string& argument : spec.data.texts("command")) {
    for (const std::string& name : {argument, argument.substr(argument.find('=') + 1)}) {
      std::error_code is_no_path;
      if (fs::is_regular_file(spec.folder / name, is_no_path)) {
        add_to_sources(spec.folder / name, sources);
      }
    }
  }
  for (const std::string& path : spec.data.texts("depends")) {
    if (!fs::exists(path)) {
      throw InputError(fmt::format("data.depends: there is no file or folder {}", path));
    }
    add_to_sources(path, sources);
  }
}

Texts environment_for(const Task& task) {
  TextMap variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    variables.emplace(text.substr(0, text.find('=')), text.substr(text.find('=') + 1));
  }
  // With the launcher's, a program that uses MPI would try to join this run. With OpenMP's binding,
  // all tasks would take the same cores.
  constexpr std::array dropped{"OMPI_", "OPAL_",     "ORTE_",      "PRTE_",        "PMI_",
                               "PMIX_", "SLURM_PMI", "OMP_PLACES", "OMP_PROC_BIND"};
  std::erase_if(variables, [&](const auto& variable) {
    return std::ranges::any_of(dropped,
                               [&](auto start) { return variable.first.starts_with(start); });
  });
  for (const char* library : {"OMP", "MKL", "OPENBLAS", "NUMEXPR"}) {
    variables[fmt::format("{}_NUM_THREADS", library)] = std::to_string(task.threads);
  }
  if (variables.contains("CUDA_VISIBLE_DEVICES")) {
    variables["CUDA_VISIBLE_DEVICES"] = fmt::to_string(fmt::join(task.gpus, ","));
  }
  Texts environment;
  for (const auto& [name, value] : variables) {
    environment.push_back(fmt::format("{}={}", name, value));
  }
  return environment;
}

std::optional<Scores> parse_scores(const std::string& line) {
  char* end = nullptr;
  if (const double number = std::strtod(line.c_str(), &end); !line.empty() && *end == '\0') {
    return Scores{{"value", number}};
  }
  // Python writes these, though JSON has no such words.
  const std::string strict = absl::StrReplaceAll(
      line, {{": NaN", ": null"}, {": Infinity", ": null"}, {": -Infinity", ": null"}});
  const auto object = nlohmann::json::parse(strict, nullptr, false);
  if (!object.is_object()) {
    return {};
  }
  Scores scores;
  for (const auto& [name, value] : object.items()) {
    if (value.is_number() || value.is_null()) {
      scores[name] = value.is_null() ? NAN : value.get<double>();
    }
  }
  return scores;
}

std::optional<double> take_amount(Scores& scores, const std::string& name) {
  const auto found = scores.extract(name);
  if (found && !(found.mapped() >= 0)) {
    throw std::runtime_error(fmt::format("the program gave {} as its {}", found.mapped(), name));
  }
  return found ? std::optional(found.mapped()) : std::nullopt;
}

}  // namespace

void Account::fail(const std::string& cause) const {
  throw PassingError(errors.empty() ? cause : cause + "; its stderr ends: " + errors);
}

Program::Program(const Spec& spec, const Texts& files, Sources& sources)
    : command_(spec.data.texts("command")),
      folder_(spec.folder),
      must_report_cost_(spec.has_objective("cost")) {
  if (command_.empty()) {
    throw InputError("data.command must list the program and its arguments");
  }
  for (const Block& block : spec.space) {
    if (runs_program(block)) {
      check_placeholders(command_, block, files);
    }
  }
  note_files(spec, sources);
}

Account Program::run(const Task& task, const TextMap& files, const std::stop_token& stop) const {
  TextMap values = files;
  values["threads"] = std::to_string(task.threads);
  values["fold"] = std::to_string(task.fold);
  // Many libraries take no seed above 31 bits.
  values["seed"] = std::to_string(task.seed >> 33U);
  for (const auto& [name, value] : task.trial.setting.values) {
    // To many programs 1.0 is not 1: a share, say, and not a count.
    const std::string text = to_text(value);
    const bool looks_whole =
        std::holds_alternative<double>(value) && text.find_first_of(".e") == std::string::npos;
    values.emplace(name, looks_whole ? text + ".0" : text);
  }
  Launch launch{.folder = folder_, .environment = environment_for(task)};
  for (const std::string& argument : command_) {
    launch.arguments.push_back(fill(argument, [&](const auto& name) { return values.at(name); }));
  }
  const Finished finished = run_process(launch, stop);

  Account account{.scores = parse_scores(finished.last_line),
                  .train = finished.time,
                  .errors = finished.errors};
  if (account.scores) {
    if (const auto seconds = take_amount(*account.scores, "train_seconds")) {
      account.train.wall_seconds = *seconds;
    }
    account.predict.wall_seconds = take_amount(*account.scores, "predict_seconds").value_or(0);
    account.cost = take_amount(*account.scores, "cost");
  }
  if (must_report_cost_ && !account.cost) {
    account.fail("cost is an objective, but the program's last line gives none");
  }
  return account;
}

void Program::add_needs(const Trial& trial, TrialShape& shape) {
  shape.cost = 1;
  shape.memory_bytes += trial.setting.real("memory_gib") * 0x1p30;
  shape.gpus = static_cast<int>(trial.setting.integer("gpus"));
}

}  // namespace gridwalk::command
