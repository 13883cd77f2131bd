#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>

#include "experiments/toolkit/input/frame.hpp"

namespace gridwalk {

/// The rows of one file, with its levels in the order in which they come. Threads read parts of
/// the text straight into their places in the columns.
Frame read_file_frame(const TextTable& table, const FramePlan& plan, int threads);

/// Throws InputError for more than `most_categories`.
void check_categories(std::size_t count, const std::filesystem::path& path,
                      std::string_view column);

}  // namespace gridwalk
