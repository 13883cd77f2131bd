#pragma once

#include <string>
#include <vector>

#include "engine/study/parameter.hpp"
#include "engine/study/sources.hpp"
#include "experiments/walking/days.hpp"

namespace gridwalk::walking {

inline constexpr std::size_t least_worn_days = 10;

struct Person {
  std::string name;
  std::vector<WornDay> days;

  bool operator==(const Person&) const = default;
};

struct Cohort {
  /// Those with enough worn days, in order of their names.
  std::vector<Person> people;
  Texts notes;
};

/// The keys of [data] that `read_cohort` follows, and then those given.
Parameters cohort_options(const Parameters& own = {});

/// Throws InputError if nobody is left.
Cohort read_cohort(const Options& data, Sources& sources, int threads,
                   std::size_t least_days = least_worn_days);

}  // namespace gridwalk::walking
