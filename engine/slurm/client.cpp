#include "engine/slurm/client.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <sstream>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <unistd.h>

#include "engine/runtime/allocation.hpp"
#include "engine/runtime/failure.hpp"
#include "engine/slurm/job_script.hpp"
#include "engine/slurm/site.hpp"
#include "engine/study/error.hpp"

namespace gridwalk {
namespace {

/// Its stdout, or nothing if it fails. Its own messages go straight to the user.
std::optional<std::string> output_of(const Texts& words) {
  std::string command;
  for (const std::string& word : words) {
    command += shell_word(word) + ' ';
  }
  // NOLINTNEXTLINE(bugprone-command-processor): every word is quoted.
  std::FILE* pipe = popen(command.c_str(), "re");
  if (pipe == nullptr) {
    return {};
  }
  std::string output;
  for (int letter = std::fgetc(pipe); letter != EOF; letter = std::fgetc(pipe)) {
    output += static_cast<char>(letter);
  }
  return pclose(pipe) == 0 ? std::optional(output) : std::nullopt;
}

/// Empty for the cluster's default one.
std::string partition_of(const Options& site, const Texts& sbatch_options) {
  std::string partition = site.has("partition") ? site.text("partition") : "";
  for (bool is_next = false; const std::string& option : sbatch_options) {
    if (is_next) {
      partition = option;
    } else if (option.starts_with("--partition=") || option.starts_with("-p")) {
      partition = option.substr(option.starts_with("-p") ? 2 : option.find('=') + 1);
    }
    is_next = option == "-p" || option == "--partition";
  }
  return partition;
}

/// The least of each over the partition's nodes, so that the job fits on any of them.
Supply ask_sinfo(const std::string& partition) {
  Texts command{"sinfo", "--noheader", "--exact", "--format=%P %c %m %l %D"};
  if (!partition.empty()) {
    command.push_back("--partition=" + partition);
  }
  Supply supply{INT32_MAX, HUGE_VAL, 0, HUGE_VAL};
  std::istringstream lines(output_of(command).value_or(""));
  std::string name;
  std::string limit;
  int cores = 0;
  int nodes = 0;
  for (double mebibytes = 0; lines >> name >> cores >> mebibytes >> limit >> nodes;) {
    if (!partition.empty() || name.ends_with('*')) {
      supply.cores_per_node = std::min(supply.cores_per_node, cores);
      // Sites keep some for the system, and sinfo does not say how much.
      supply.bytes_per_node = std::min(supply.bytes_per_node, 0.9 * 0x1p20 * mebibytes);
      supply.most_nodes += nodes;
      supply.most_seconds =
          std::min(supply.most_seconds, parse_time_limit(limit).value_or(HUGE_VAL));
    }
  }
  if (supply.most_nodes == 0) {
    throw InputError(fmt::format(
        "sinfo lists no node in {}; in the site file, name a partition, or give cores_per_node and "
        "memory_gib_per_node",
        partition.empty() ? "a default partition" : "the partition " + partition));
  }
  return supply;
}

/// sbatch hands its whole environment on, and srun takes these for options.
void forget_allocation() {
  Texts names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    names.emplace_back(variable.substr(0, variable.find('=')));
  }
  for (const std::string& name : names) {
    const auto starts = [&](const char* prefix) { return name.starts_with(prefix); };
    const bool finds_slurm =
        std::ranges::any_of(std::array{"SLURM_CONF", "SLURM_CLUSTERS", "SLURM_JWT"}, starts);
    if (!finds_slurm && std::ranges::any_of(std::array{"SLURM", "SRUN_", "PMI_", "PMIX_",
                                                       "OMPI_COMM_WORLD_", "CUDA_VISIBLE_DEVICES"},
                                            starts)) {
      unsetenv(name.c_str());
    }
  }
}

}  // namespace

Supply supply_of(const Options& site, const Texts& sbatch_options) {
  Supply supply{.most_nodes = INT32_MAX, .most_seconds = HUGE_VAL};
  if (!site.has("cores_per_node") || !site.has("memory_gib_per_node")) {
    supply = ask_sinfo(partition_of(site, sbatch_options));
  }
  if (site.has("cores_per_node")) {
    supply.cores_per_node = static_cast<int>(site.integer("cores_per_node"));
  }
  if (site.has("memory_gib_per_node")) {
    supply.bytes_per_node = 0x1p30 * site.real("memory_gib_per_node");
  }
  if (site.has("max_time")) {
    supply.most_seconds = site.real("max_time");
  }
  supply.most_nodes = std::min(supply.most_nodes, static_cast<int>(site.integer("max_nodes")));
  return supply;
}

Texts jobs_in_queue() {
  return absl::StrSplit(output_of({"squeue", "--me", "--noheader", "--format=%i"}).value_or(""),
                        '\n', absl::SkipWhitespace());
}

std::string call_sbatch(const std::filesystem::path& script, const Texts& sbatch_options) {
  if (!job_id().empty()) {
    forget_allocation();
  }
  Texts command{"sbatch", "--parsable"};
  command.insert(command.end(), sbatch_options.begin(), sbatch_options.end());
  command.push_back(script);
  const std::optional<std::string> answer = output_of(command);
  if (!answer) {
    throw Failure(ExitStatus::failed,
                  fmt::format("sbatch did not queue the job. Its script is {}", script.string()));
  }
  // The last line is ID or ID;CLUSTER. Some sites print notices before it.
  const Texts lines = absl::StrSplit(*answer, '\n', absl::SkipWhitespace());
  return lines.empty() ? "" : lines.back().substr(0, lines.back().find(';'));
}

}  // namespace gridwalk
