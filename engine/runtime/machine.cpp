#include "engine/runtime/machine.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <set>

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <unistd.h>

#include "engine/runtime/allocation.hpp"
#include "engine/runtime/limits.hpp"
#include "engine/study/error.hpp"
#include "engine/study/host.hpp"

namespace gridwalk {
namespace {

std::string advise(const std::vector<std::vector<int>>& on_host, double quota_cores) {
  std::set<int> used;
  for (const std::vector<int>& processors : on_host) {
    used.insert(processors.begin(), processors.end());
  }
  const long allocated = number_in_environment("SLURM_CPUS_ON_NODE");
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

/// Ranks of one host that see the same devices take them in turn.
std::vector<std::string> share_gpus(Team& team, const std::vector<std::string>& hosts) {
  const char* variable = std::getenv("CUDA_VISIBLE_DEVICES");
  const std::string visible = variable != nullptr ? variable : "";
  const std::vector<Bytes> lists = team.exchange(to_bytes(visible));
  std::vector<int> sharers;
  for (int rank = 0; rank < team.size(); ++rank) {
    if (hosts[rank] == hosts[team.rank()] && lists[rank] == lists[team.rank()]) {
      sharers.push_back(rank);
    }
  }
  const std::vector<std::string> devices = absl::StrSplit(visible, ',', absl::SkipEmpty());
  std::vector<std::string> mine;
  for (std::size_t device = 0; device < devices.size(); ++device) {
    if (sharers[device % sharers.size()] == team.rank()) {
      mine.push_back(devices[device]);
    }
  }
  return mine;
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
  if (const long copies = number_in_environment("SLURM_STEP_NUM_TASKS");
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
  Machine machine = share_host(processors, on_host, allowance);
  machine.gpus = share_gpus(world, hosts);
  return machine;
}

Machine survey_alone(const Allowance& allowance) {
  const std::vector<int> processors = allowed_processors();
  Machine machine = share_host(processors, {processors}, allowance);
  SoloTeam alone;
  machine.gpus = share_gpus(alone, {""});
  return machine;
}

double memory_for_tasks(const Machine& machine, const Allowance& allowance) {
  // A tenth is held back for the allocator's waste and for estimates that fall short.
  constexpr double usable = 0.9;
  const double held = resident_memory_bytes();
  const double allowed = allowance.memory_gib > 0 ? allowance.memory_gib * 0x1p30 : HUGE_VAL;
  const double on_host = std::min(cgroup_limits().memory_bytes, job_memory_bytes());
  const double limit = std::min(allowed, on_host / machine.ranks_on_host);
  return usable * std::clamp(limit - held, 0.0, available_memory_bytes() / machine.ranks_on_host);
}

}  // namespace gridwalk
