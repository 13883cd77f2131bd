#pragma once

#include <optional>
#include <string>

#include "engine/study/setting.hpp"

namespace gridwalk {

/// What a cluster asks of every job: the keys of a site file, with the defaults. With no file
/// named, it reads gridwalk/site.toml in the user's folder of settings, if that is there.
Options read_site(std::string file);

/// The seconds of a time limit in one of sbatch's forms, or of such as "90m". Infinite for
/// Slurm's words for no limit.
std::optional<double> parse_time_limit(const std::string& text);

}  // namespace gridwalk
