#include "engine/slurm/job_script.hpp"

#include <algorithm>
#include <cmath>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/ranges.h>

#include "engine/report/console.hpp"
#include "engine/runtime/allocation.hpp"
#include "engine/study/error.hpp"

namespace gridwalk {
namespace {

constexpr const char* job_template =
#include "slurm/job-template.sh.inc"
    ;

/// Slurm may send the warning a minute early, which would be much of a shorter job.
constexpr std::int64_t shortest_warned_minutes = 10;

bool is_plain(const std::string& text) {
  const auto is_safe = [](char letter) {
    return absl::ascii_isalnum(letter) || std::string_view("_-./=:,+").contains(letter);
  };
  return !text.empty() && std::ranges::all_of(text, is_safe);
}

/// sbatch reads its lines itself: a value may be in quotes, but cannot span lines.
std::string directive(const std::string& name, const std::string& value) {
  if (value != printable(value) || value.contains('\\')) {
    throw InputError(
        fmt::format("Slurm cannot take '{}' for --{}, as it has a backslash or a control character",
                    value, name));
  }
  const std::string quoted = '"' + absl::StrReplaceAll(value, {{"\"", "\\\""}}) + '"';
  return fmt::format("#SBATCH --{}={}", name, is_plain(value) ? value : quoted);
}

Texts directives(const Options& site, const JobRequest& job, const JobFiles& files) {
  Texts lines{directive("job-name", files.result.stem())};
  for (const char* key : {"account", "partition"}) {
    if (site.has(key)) {
      lines.push_back(directive(key, site.text(key)));
    }
  }
  lines.insert(lines.end(),
               {directive("nodes", std::to_string(job.nodes)), directive("ntasks-per-node", "1"),
                directive("cpus-per-task", std::to_string(job.cores_per_node)),
                directive("mem", fmt::format("{}M", job.mebibytes_per_node)),
                directive("time", fmt::format("{}:{:02}:00", job.minutes / 60, job.minutes % 60)),
                directive("output", absl::StrReplaceAll(files.log.string(), {{"%", "%%"}})),
                directive("open-mode", "append"), "#SBATCH --requeue"});
  if (job.gpus_per_node > 0) {
    lines.push_back(directive("gres", fmt::format("gpu:{}", job.gpus_per_node)));
  }
  if (job.minutes >= shortest_warned_minutes) {
    lines.push_back(
        fmt::format("#SBATCH --signal=B:USR1@{:.0f}", saving_seconds(60.0 * job.minutes)));
  }
  for (const std::string& option : site.texts("sbatch_options")) {
    lines.push_back("#SBATCH " + printable(option));
  }
  return lines;
}

std::string launcher_words(const Texts& launcher) {
  Texts words;
  const bool is_srun = std::filesystem::path(launcher.front()).filename() == "srun";
  if (!is_srun) {
    // mpirun starts its own daemons through srun.
    words = {"env", R"(SRUN_CPUS_PER_TASK="$cores")"};
  }
  std::ranges::transform(launcher, std::back_inserter(words), shell_word);
  // In some releases, 22.05 among them, srun does not inherit --cpus-per-task.
  words.emplace_back(is_srun ? R"(--cpus-per-task="$cores" --kill-on-bad-exit=1)"
                             : "--bind-to none");
  return fmt::to_string(fmt::join(words, " "));
}

}  // namespace

std::string shell_word(const std::string& text) {
  return is_plain(text) ? text : "'" + absl::StrReplaceAll(text, {{"'", R"('\'')"}}) + "'";
}

std::string job_script(const Spec& spec, const Options& site, const JobRequest& job,
                       const JobFiles& files) {
  std::string end_of_spec = "END_OF_SPEC";
  while (spec.text.contains(end_of_spec)) {
    end_of_spec += '_';
  }
  const Texts& setup = site.texts("setup");
  // All are replaced in one pass, so a name that looks like one of these stays as it is.
  return absl::StrReplaceAll(
      job_template,
      {{"#@DIRECTIVES@", fmt::to_string(fmt::join(directives(site, job, files), "\n"))},
       {"#@SETUP@\n", setup.empty() ? "" : fmt::format("{}\n\n", fmt::join(setup, "\n"))},
       {"@PROGRAM@", shell_word(files.program)},
       {"@RESULT@", shell_word(files.result)},
       {"@FOLDER@", shell_word(spec.folder)},
       {"@REQUEUES@", std::to_string(site.integer("max_requeues"))},
       {"@LAUNCHER@", launcher_words(site.texts("launcher"))},
       {"@SPEC@\n", spec.text},
       {"END_OF_SPEC", end_of_spec}});
}

}  // namespace gridwalk
