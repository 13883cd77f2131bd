#pragma once

#include <string>
#include <vector>

#include "engine/runtime/world.hpp"

namespace gridwalk {

/// What the user allows each rank. 0 leaves it to the machine.
struct Allowance {
  int threads = 0;
  double memory_gib = 0;
};

/// A rank's share of its host.
struct Machine {
  std::vector<int> processors;
  int cores = 1;
  int ranks_on_host = 1;
  /// Advice for the user if the launcher left cores unused, or empty.
  std::string advice;
};

/// The cores that fall to one rank, if each processor is split among the ranks allowed on it.
int share_of_cores(const std::vector<int>& mine, const std::vector<std::vector<int>>& on_host,
                   double quota_cores);

/// All ranks call it together. Throws InputError if they were started as separate worlds.
Machine survey_machine(World& world, const Allowance& allowance);

/// For a command that runs on no other rank.
Machine survey_alone(const Allowance& allowance);

/// What the rank's tasks may take together, beyond what the process holds now.
double memory_for_tasks(const Machine& machine, const Allowance& allowance);

}  // namespace gridwalk
