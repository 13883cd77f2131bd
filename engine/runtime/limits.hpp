#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gridwalk {

/// What the system allows this process. Each limit is infinite where there is none.
struct Limits {
  double quota_cores;
  double memory_bytes;
};

/// The tightest over the process's control group and those above it, in version 1 or 2.
Limits cgroup_limits(const std::filesystem::path& membership = "/proc/self/cgroup",
                     const std::filesystem::path& root = "/sys/fs/cgroup");

/// The processors that the process was started on.
std::vector<int> allowed_processors();

/// Keeps the calling thread and an OpenMP team of this size to those processors, and makes that
/// the team size of the libraries that it calls.
void use_threads(int threads, const std::vector<int>& processors);

double available_memory_bytes();
double resident_memory_bytes();
std::string processor_name();

}  // namespace gridwalk
