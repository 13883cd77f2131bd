#pragma once

#include <filesystem>
#include <span>

#include "engine/study/sources.hpp"
#include "experiments/toolkit/input/measurements.hpp"

namespace gridwalk {

/// By its root element, since the name export.xml is translated into the phone's language.
bool is_apple_health_file(const std::filesystem::path& path);

/// Streams the export of Apple's Health app, and keeps only the records that are wanted. Calories
/// are its active energy. Throws UnfitTable for other XML.
Measurements read_apple_health(const std::filesystem::path& path, std::span<const Quantity> wanted,
                               const DataOptions& options, Sources& sources);

}  // namespace gridwalk
