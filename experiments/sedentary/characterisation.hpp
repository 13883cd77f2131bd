#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "engine/study/study.hpp"
#include "experiments/sedentary/person.hpp"
#include "experiments/toolkit/input/data_options.hpp"

namespace gridwalk::sedentary {

/// The types of places, by their `plain_name`.
using PlaceTypes = std::map<std::string, std::string>;

/// He and Agu's "Characteristics of Sedentary Behavior": when, where and with which apps people
/// sit. The cohort must outlive it.
class Characterisation {
 public:
  /// Reads the cohort's place tables, whose columns are `place` and `type`.
  Characterisation(const Cohort& cohort, const DataOptions& format, std::uint64_t seed);

  Texts notes() const;
  std::vector<Table> tables(const Resources& resources) const;

 private:
  const Cohort& cohort_;
  PlaceTypes place_types_;
  std::uint64_t seed_;
};

}  // namespace gridwalk::sedentary
