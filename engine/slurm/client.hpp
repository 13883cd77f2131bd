#pragma once

#include <filesystem>
#include <string>

#include "engine/slurm/request.hpp"
#include "engine/study/setting.hpp"

/// The only code that runs Slurm's commands.

namespace gridwalk {

/// What the site file says of nodes and limits. For what it leaves out, sinfo is asked.
Supply supply_of(const Options& site, const Texts& sbatch_options);

/// Those of the user that wait or run.
Texts jobs_in_queue();

/// Returns the job's id. The job inherits nothing of an allocation that this process is in.
std::string call_sbatch(const std::filesystem::path& script, const Texts& sbatch_options);

}  // namespace gridwalk
