#pragma once

#include <filesystem>
#include <string>

#include "engine/slurm/request.hpp"
#include "engine/study/spec.hpp"

namespace gridwalk {

/// All paths are absolute.
struct JobFiles {
  std::filesystem::path program;
  std::filesystem::path result;
  std::filesystem::path log;
};

/// slurm/job-template.sh, filled in. Only the site's `setup` and `sbatch_options` go in as code.
/// Throws InputError for a name that sbatch could not read back.
std::string job_script(const Spec& spec, const Options& site, const JobRequest& job,
                       const JobFiles& files);

/// One word for a POSIX shell, whatever is in it.
std::string shell_word(const std::string& text);

}  // namespace gridwalk
