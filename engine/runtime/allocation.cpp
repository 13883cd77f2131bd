#include "engine/runtime/allocation.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <ctime>

namespace gridwalk {

long number_in_environment(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtol(text, nullptr, 10) : 0;
}

std::string job_id() {
  const long id = number_in_environment("SLURM_JOB_ID");
  return id > 0 ? std::to_string(id) : "";
}

double job_memory_bytes() {
  const long per_node = number_in_environment("SLURM_MEM_PER_NODE");
  const long mebibytes = per_node > 0 ? per_node
                                      : number_in_environment("SLURM_MEM_PER_CPU") *
                                            number_in_environment("SLURM_CPUS_ON_NODE");
  return mebibytes > 0 ? 0x1p20 * mebibytes : HUGE_VAL;
}

double saving_seconds(double job_seconds) {
  return std::min(job_seconds / 2, std::clamp(job_seconds / 10, 20.0, 300.0));
}

std::optional<long> job_deadline() {
  const long end = number_in_environment("SLURM_JOB_END_TIME");
  if (end <= 0) {
    return {};
  }
  return end - std::lround(saving_seconds(end - std::time(nullptr)));
}

}  // namespace gridwalk
