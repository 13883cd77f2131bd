#include "engine/slurm/submit.hpp"

#include <algorithm>
#include <iostream>

#include <fcntl.h>
#include <fmt/format.h>

#include "engine/report/console.hpp"
#include "engine/runtime/allocation.hpp"
#include "engine/runtime/estimate.hpp"
#include "engine/slurm/client.hpp"
#include "engine/slurm/job_script.hpp"
#include "engine/slurm/shared_paths.hpp"
#include "engine/slurm/site.hpp"
#include "engine/store/store.hpp"
#include "engine/study/error.hpp"

namespace gridwalk {
namespace {

namespace fs = std::filesystem;

fs::path beside(fs::path result, const std::string& ending) {
  return (result.extension() == ".h5" ? result.replace_extension() : result) += ending;
}

Wishes wishes_of(const SubmitRequest& request) {
  Wishes wishes{request.nodes,
                request.time.empty() ? std::nullopt : parse_time_limit(request.time)};
  if (!request.time.empty() && !wishes.seconds) {
    throw InputError(
        fmt::format("--time {}: give minutes, H:MM:SS, D-HH or such as 2h", request.time));
  }
  return wishes;
}

void check_paths(const Spec& spec, const Options& site, const JobFiles& files) {
  std::vector<std::pair<fs::path, const char*>> paths{{files.result, "the output"},
                                                      {files.program, "gridwalk itself"}};
  for (const std::string& path : spec.data.texts("path")) {
    paths.emplace_back(path, "the data");
  }
  for (bool has_said = false; const auto& [path, what] : paths) {
    if (!check_shared(path, what, site) && !std::exchange(has_said, true)) {
      say(fmt::format("{} is on a disk of this machine. The job fails unless its nodes see it too.",
                      path.string()));
    }
  }
}

Demand measure_demand(const Spec& spec, const StudyDefinition& definition, const fs::path& output,
                      const Allowance& allowance) {
  // It is claimed as a run would claim it, and left as it was.
  Store store(output);
  const Machine machine = survey_alone(allowance);
  const double start = steady_seconds();
  Experiment experiment = load_experiment(spec, definition, {.threads = machine.cores});
  Demand demand{.loading_seconds = steady_seconds() - start};
  std::ranges::for_each(experiment.run.notes, say);
  require_a_runnable_trial(experiment.trials);
  store.begin(experiment.run);
  if (!spec.is_steered) {
    std::erase_if(experiment.trials, [&](const Trial& trial) {
      const TrialEntry* entry = store.ledger().find(trial.key);
      return entry != nullptr && entry->state() == TrialState::complete;
    });
  }
  const SweepEstimate sweep = estimate_sweep(experiment, spec, machine);
  demand.core_seconds = sweep.all.core_time.most_seconds;
  if (spec.budget.has("core_hours")) {
    demand.core_seconds = std::min(demand.core_seconds, 3600 * spec.budget.real("core_hours"));
  }
  demand.longest_task_seconds = sweep.all.longest_task_seconds;
  demand.shared_core_seconds = sweep.shared_seconds;
  demand.cores_filled = cores_filled(spec, experiment.trials);
  demand.data_bytes = sweep.data_bytes;
  demand.task_bytes = sweep.all.memory_bytes;
  for (const Trial& trial : experiment.trials) {
    demand.widest_task = std::max(demand.widest_task, trial.threads());
    demand.task_gpus = std::max(demand.task_gpus, trial.shape.gpus);
  }
  return demand;
}

/// A job claims its output only when it starts, and would then fail after all its wait.
void refuse_second_job(const fs::path& result) {
  const Texts earlier = submitted_jobs(result);
  for (const std::string& job : earlier.empty() ? Texts() : jobs_in_queue()) {
    if (std::ranges::contains(earlier, job)) {
      throw InputError(
          fmt::format("{} is the output of job {}; scancel that, or choose another --out",
                      result.string(), job));
    }
  }
}

/// An earlier script may have been edited, so it is never replaced.
fs::path write_script(const fs::path& result, const std::string& script) {
  for (int number = 1;; ++number) {
    fs::path path = beside(result, number > 1 ? fmt::format("-{}.sbatch", number) : ".sbatch");
    if (!fs::exists(path)) {
      File(path, O_WRONLY | O_CREAT | O_EXCL).write(script);
    }
    if (read_whole_file(path) == script) {
      return path;
    }
  }
}

}  // namespace

void submit(const Spec& spec, const StudyDefinition& definition, const SubmitRequest& request,
            const Allowance& allowance) {
  const Options site = read_site(request.site);
  const Wishes wishes = wishes_of(request);
  const fs::path result = fs::weakly_canonical(fs::absolute(request.output));
  const JobFiles files{.program = fs::read_symlink("/proc/self/exe"),
                       .result = result,
                       .log = beside(result, ".log")};
  check_paths(spec, site, files);
  if (!request.is_dry_run) {
    refuse_second_job(result);
  }
  const Supply supply = supply_of(site, request.sbatch_options);
  const JobRequest job =
      size_request(measure_demand(spec, definition, result, allowance), supply, wishes);
  const std::string script = job_script(spec, site, job, files);
  say(fmt::format(
      "Nodes: {}, each with {} cores and {}, for {}. The sweep should take at most about {}.",
      job.nodes, job.cores_per_node, format_bytes(0x1p20 * job.mebibytes_per_node),
      format_duration(60.0 * job.minutes), format_duration(job.expected_seconds)));
  const double seconds_of_job = 60.0 * job.minutes - saving_seconds(60.0 * job.minutes);
  if (job.expected_seconds > seconds_of_job) {
    say(fmt::format("That is up to {:.0f} requeues, and max_requeues allows {}.",
                    job.expected_seconds / seconds_of_job, site.integer("max_requeues")));
  }
  if (request.is_dry_run) {
    std::cout << script;
    return;
  }
  const fs::path path = write_script(result, script);
  const std::string id = call_sbatch(path, request.sbatch_options);
  std::cout << printable(id) << '\n';
  fs::create_directory(journal_folder(result));
  File(mark_of_job(result, id), O_WRONLY | O_CREAT).write("");
  say(fmt::format("Queued job {}, from the script {}. To watch it:", id, path.string()));
  say(fmt::format("  squeue --job {}", id));
  say(fmt::format("  gridwalk show {}", shell_word(result)));
  say(fmt::format("  tail -f {}", shell_word(files.log)));
}

}  // namespace gridwalk
