#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "experiments/sedentary/apps.hpp"
#include "experiments/sedentary/person.hpp"

namespace gridwalk::sedentary {

enum class Sensor {
  activity,
  audio,
  gps,
  wifi,
  charging,
  lock,
  dark,
  conversation,
  apps,
  dining,
  calendar
};

using SensorFiles = std::map<Sensor, std::vector<std::filesystem::path>>;

/// Reads one participant's StudentLife files, holding one at a time.
Person read_person(std::string name, const SensorFiles& files, const AppDirectory& apps,
                   const DataOptions& options, Sources& sources, Purpose purpose);

}  // namespace gridwalk::sedentary
