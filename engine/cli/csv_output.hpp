#pragma once

#include <filesystem>
#include <vector>

#include "engine/study/sources.hpp"
#include "engine/study/table.hpp"

namespace gridwalk {

/// It may replace an earlier output, but never a result, or a file named like one of the sources.
/// Throws InputError.
void write_csv_output(const std::filesystem::path& output, const Table& table,
                      const std::vector<Source>& sources);

}  // namespace gridwalk
