#include "engine/runtime/machine.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <set>

#include <fmt/format.h>
#include <unistd.h>

#include "engine/runtime/limits.hpp"
#include "engine/study/error.hpp"
#include "engine/study/host.hpp"

namespace gridwalk {
namespace {

int number_in_environment(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? static_cast<int>(std::strtol(text, nullptr, 10)) : 0;
}

std::string advise(const std::vector<std::vector<int>>& on_host, double quota_cores) {
  std::set<int> used;
  for (const std::vector<int>& processors : on_host) {
    used.insert(processors.begin(), processors.end());
  }
  const int allocated = number_in_environment("SLURM_CPUS_ON_NODE");
  const double present =
      std::min<double>(quota_cores, allocated > 0 ? allocated : sysconf(_SC_NPROCESSORS_ONLN));
  const bool under_mpirun = number_in_environment("OMPI_COMM_WORLD_SIZE") > 0;
  const bool under_srun = number_in_environment("SLURM_STEP_NUM_TASKS") > 0;
  if (used.size() + 1 > present || !(under_mpirun || under_srun)) {
    return "";
  }
  return fmt::format("The ranks on this host are bound to {} of its {:.0f} cores. To use all, {}.",
                     used.size(), present,
                     under_mpirun ? "give mpirun --bind-to none" : "give srun --cpus-per-task");
}

Machine share_host(const std::vector<int>& processors, const std::vector<std::vector<int>>& on_host,
                   const Allowance& allowance) {
  Machine machine{.processors = processors};
  const double quota = cgroup_limits().quota_cores;
  machine.ranks_on_host = static_cast<int>(on_host.size());
  machine.cores = share_of_cores(processors, on_host, quota);
  if (allowance.threads > 0) {
    // The user may overrule the sharing, but not the mask or the quota.
    machine.cores = std::min(allowance.threads, share_of_cores(processors, {processors}, quota));
  }
  if (allowance.threads == 0 || allowance.threads > machine.cores) {
    machine.advice = advise(on_host, quota);
  }
  return machine;
}

}  // namespace

int share_of_cores(const std::vector<int>& mine, const std::vector<std::vector<int>>& on_host,
                   double quota_cores) {
  double share = 0;
  for (const int processor : mine) {
    share += 1.0 / std::ranges::count_if(on_host, [&](const std::vector<int>& processors) {
               return std::ranges::binary_search(processors, processor);
             });
  }
  // The margin keeps a sum of thirds from rounding down.
  return std::max(1, static_cast<int>(std::min(share, quota_cores / on_host.size()) + 1e-6));
}

Machine survey_machine(World& world, const Allowance& allowance) {
  if (const int copies = number_in_environment("SLURM_STEP_NUM_TASKS");
      copies > 1 && world.size() == 1 && number_in_environment("OMPI_COMM_WORLD_SIZE") == 0) {
    throw InputError(fmt::format(
        "srun started {} copies that cannot reach each other; give it --mpi=pmix", copies));
  }
  const std::vector<int> processors = allowed_processors();
  const std::vector<std::string> hosts = world.gather(host_name());
  const std::vector<Bytes> masks = world.exchange(to_bytes(processors));
  std::vector<std::vector<int>> on_host;
  for (int rank = 0; rank < world.size(); ++rank) {
    if (hosts[rank] == hosts[world.rank()]) {
      on_host.push_back(from_bytes<int>(masks[rank]));
    }
  }
  return share_host(processors, on_host, allowance);
}

Machine survey_alone(const Allowance& allowance) {
  const std::vector<int> processors = allowed_processors();
  return share_host(processors, {processors}, allowance);
}

double memory_for_tasks(const Machine& machine, const Allowance& allowance) {
  // A tenth is held back for the allocator's waste and for estimates that fall short.
  constexpr double usable = 0.9;
  const double held = resident_memory_bytes();
  const double allowed = allowance.memory_gib > 0 ? allowance.memory_gib * 0x1p30 : HUGE_VAL;
  const double limit = std::min(allowed, cgroup_limits().memory_bytes / machine.ranks_on_host);
  return usable * std::clamp(limit - held, 0.0, available_memory_bytes() / machine.ranks_on_host);
}

}  // namespace gridwalk
