#pragma once

#include <filesystem>
#include <string>

#include "engine/store/store.hpp"

namespace gridwalk {

/// For an unfinished run: what is done, how long the rest will take, and what has failed.
Texts describe_progress(const History& history);

/// One line for a job script. It starts with "finished" or "unfinished", and stays the same for as
/// long as the run gets no further.
std::string progress_line(const std::filesystem::path& result);

}  // namespace gridwalk
