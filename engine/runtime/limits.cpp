#include "engine/runtime/limits.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <omp.h>
#include <sched.h>

namespace gridwalk {
namespace {

namespace fs = std::filesystem;

/// The text after the colon of a "NAME: VALUE" line, as /proc has them.
std::string proc_field(const fs::path& path, std::string_view name) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(name)) {
      return std::string(absl::StripAsciiWhitespace(line.substr(line.find(':') + 1)));
    }
  }
  return "";
}

double proc_bytes(const fs::path& path, std::string_view name) {
  return 1024 * std::strtod(proc_field(path, name).c_str(), nullptr);
}

/// "max", -1 and an absent file all mean that there is no limit.
double next_limit(std::istream& file) {
  double limit = 0;
  return file >> limit && limit > 0 ? limit : HUGE_VAL;
}

double limit_in(const fs::path& path) {
  std::ifstream file(path);
  return next_limit(file);
}

void tighten(Limits& limits, const fs::path& group) {
  const auto share = [](double quota, double period) {
    return std::isfinite(period) ? quota / period : HUGE_VAL;
  };
  std::ifstream quota_and_period(group / "cpu.max");
  const double quota = next_limit(quota_and_period);
  limits.quota_cores = std::min(
      {limits.quota_cores, share(quota, next_limit(quota_and_period)),
       share(limit_in(group / "cpu.cfs_quota_us"), limit_in(group / "cpu.cfs_period_us"))});
  limits.memory_bytes = std::min({limits.memory_bytes, limit_in(group / "memory.max"),
                                  limit_in(group / "memory.limit_in_bytes")});
}

}  // namespace

Limits cgroup_limits(const fs::path& membership, const fs::path& root) {
  Limits limits{HUGE_VAL, HUGE_VAL};
  std::ifstream file(membership);
  // Each line is ID:CONTROLLERS:PATH. Version 2 names no controllers, and has no folder for them.
  for (std::string line; std::getline(file, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() < 3) {
      continue;
    }
    fs::path group = root / fields[1];
    tighten(limits, group);
    for (const fs::path& part : fs::path(fields[2]).relative_path()) {
      tighten(limits, group /= part);
    }
  }
  return limits;
}

std::vector<int> allowed_processors() {
  // With OMP_PROC_BIND set, OpenMP has bound this thread to its first place before main began.
  std::set<int> processors;
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> members(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, members.data());
    processors.insert(members.begin(), members.end());
  }
  cpu_set_t mask{};
  sched_getaffinity(0, sizeof mask, &mask);
  for (int processor = 0; processor < CPU_SETSIZE; ++processor) {
    if (CPU_ISSET(processor, &mask)) {
      processors.insert(processor);
    }
  }
  return {processors.begin(), processors.end()};
}

void use_threads(int threads, const std::vector<int>& processors) {
  omp_set_dynamic(0);
  omp_set_num_threads(threads);
  if (omp_get_num_places() == 0) {
    return;
  }
  // OpenMP would bind the team of every worker to the same first places.
  cpu_set_t mask{};
  for (const int processor : processors) {
    CPU_SET(processor, &mask);
  }
#pragma omp parallel
  sched_setaffinity(0, sizeof mask, &mask);
}

double available_memory_bytes() {
  const double bytes = proc_bytes("/proc/meminfo", "MemAvailable");
  return bytes > 0 ? bytes : HUGE_VAL;
}

double resident_memory_bytes() {
  return proc_bytes("/proc/self/status", "VmRSS");
}

std::string processor_name() {
  // Arm has no name there, only the number of the design.
  const std::string name = proc_field("/proc/cpuinfo", "model name");
  return name.empty() ? "Arm part " + proc_field("/proc/cpuinfo", "CPU part") : name;
}

}  // namespace gridwalk
