#include "engine/cli/guides.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace gridwalk {
namespace {

std::vector<const CLI::App*> commands_of(const CLI::App& program) {
  return program.get_subcommands([](const CLI::App* /*command*/) { return true; });
}

bool takes_value(const CLI::Option& option) {
  return option.get_items_expected_max() > 0;
}

/// CLI11 names the type of an option with choices as TEXT:{small,paper}.
Texts choices_of(const CLI::Option& option) {
  const Texts parts = absl::StrSplit(option.get_type_name(), absl::ByAnyChar("{}"));
  return parts.size() == 3 ? Texts(absl::StrSplit(parts[1], ',')) : Texts{};
}

/// \& keeps a leading dot or quote from being a request, and \- is the hyphen that a shell reads.
std::string roff(const std::string& text) {
  return "\\&" + absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}, {"\n", "\n\\&"}});
}

std::string roff_as_typed(const std::string& text) {
  return fmt::format(".PP\n.nf\n{}\n.fi\n", roff(text));
}

/// Such as FILE, or --size small|paper.
std::string roff_usage(const CLI::Option& option) {
  const std::string name = option.get_name();
  if (option.get_positional()) {
    return fmt::format("\\fI{}\\fR{}", roff(name),
                       option.get_items_expected_max() > 1 ? "..." : "");
  }
  if (!takes_value(option)) {
    return fmt::format("\\fB{}\\fR", roff(name));
  }
  const Texts choices = choices_of(option);
  const std::string value = choices.empty() ? absl::AsciiStrToUpper(option.get_single_name())
                                            : fmt::to_string(fmt::join(choices, "|"));
  return fmt::format("\\fB{}\\fR \\fI{}\\fR", roff(name), roff(value));
}

std::string roff_option(const CLI::Option& option) {
  const std::string usual = option.get_default_str();
  const bool has_default = takes_value(option) && !usual.empty();
  return fmt::format(".TP\n{}\n{}{}.\n", roff_usage(option), roff(option.get_description()),
                     has_default ? "; by default " + roff(usual) : "");
}

std::string roff_command(const CLI::App& command) {
  std::string required;
  std::string options;
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_required()) {
      required += " " + roff_usage(*option);
    }
    if (option != command.get_help_ptr()) {
      options += roff_option(*option);
    }
  }
  return fmt::format(".SS gridwalk {}{}\n{}.\n{}{}", command.get_name(), required,
                     roff(command.get_description()), options, roff_as_typed(command.get_footer()));
}

/// The branches of a `case` on "COMMAND PREVIOUS_WORD" that say what may come next.
std::string completion_cases(const CLI::App& command, const Texts& studies) {
  std::string cases;
  Texts options;
  Texts words;
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_positional()) {
      // A positional is a result file, or names a study.
      words = option->get_name() == "FILE" ? Texts{} : studies;
      continue;
    }
    options.push_back(option->get_name());
    if (takes_value(*option)) {
      cases += fmt::format("    '{} {}') words='{}' ;;\n", command.get_name(), option->get_name(),
                           fmt::join(choices_of(*option), " "));
    }
  }
  const bool takes_spec = command.get_option_no_throw("SPEC") != nullptr;
  return cases + fmt::format("    '{} '*) options='{}' words='{}' specs={} ;;\n",
                             command.get_name(), fmt::join(options, " "), fmt::join(words, " "),
                             takes_spec);
}

}  // namespace

std::string manual_page(const CLI::App& program, const std::string& version) {
  std::string page = fmt::format(
      R"(.TH GRIDWALK 1 "" "gridwalk {}" "User Commands"
.nh
.ad l
.SH NAME
gridwalk \- {}
.SH SYNOPSIS
\fBgridwalk\fR \fICOMMAND\fR [\fIOPTION\fR]...
.SH DESCRIPTION
{}.SH OPTIONS
)",
      version, roff(program.get_description()), roff_as_typed(program.get_footer()));
  for (const CLI::Option* option : program.get_options()) {
    page += roff_option(*option);
  }
  page += ".SH COMMANDS\n";
  for (const CLI::App* command : commands_of(program)) {
    page += roff_command(*command);
  }
  return page + ".SH SEE ALSO\nThe full manual is installed in \\fIshare/doc/gridwalk\\fR.\n";
}

std::string completion_script(const CLI::App& program,
                              const std::vector<StudyDefinition>& studies) {
  Texts study_names;
  for (const StudyDefinition& study : studies) {
    study_names.emplace_back(study.name);
  }
  Texts options;
  for (const CLI::Option* option : program.get_options()) {
    options.push_back(option->get_name());
  }
  Texts commands;
  std::string cases;
  for (const CLI::App* command : commands_of(program)) {
    commands.push_back(command->get_name());
    cases += completion_cases(*command, study_names);
  }
  return fmt::format(R"sh(# shellcheck shell=bash
# Completes gridwalk's command line. Where nothing here fits, the shell offers files.
_gridwalk() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} place='' options='' words='' specs=false found
  ((COMP_CWORD == 1)) || place="${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD - 1]}}"
  case $place in
    '') options='{}' words='{}' ;;
{}  esac
  [[ $word == -* ]] && words=$options specs=false
  COMPREPLY=()
  while IFS= read -r found; do
    COMPREPLY+=("$found")
  done < <(
    compgen -W "$words" -- "$word"
    $specs && compgen -f -X '!*.toml' -- "$word"
    $specs && compgen -d -- "$word"
  )
}}
complete -o default -o filenames -F _gridwalk gridwalk
)sh",
                     fmt::join(options, " "), fmt::join(commands, " "), cases);
}

}  // namespace gridwalk
