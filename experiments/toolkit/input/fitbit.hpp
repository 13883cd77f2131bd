#pragma once

#include <filesystem>
#include <optional>

#include "engine/study/sources.hpp"
#include "experiments/toolkit/input/measurements.hpp"

namespace gridwalk {

/// What a file of Fitbit's export holds, by a name such as steps-2024-01-15.json.
std::optional<Quantity> fitbit_quantity(const std::filesystem::path& path);

/// The zone that an export's Profile.csv gives, if any.
std::optional<Zone> read_fitbit_zone(const std::filesystem::path& profile, Sources& sources);

/// One file of the export. Its times are in UTC, so it throws InputError if there is no zone.
Measurements read_fitbit(const std::filesystem::path& path, std::optional<Zone> zone,
                         Sources& sources);

}  // namespace gridwalk
