#pragma once

#include <optional>
#include <string>

/// What Slurm's variables say of the job that this process runs in. Outside one, they say nothing.

namespace gridwalk {

/// 0 if the variable is not set, or is no number.
long number_in_environment(const char* name);

/// Empty outside a job.
std::string job_id();

/// What the job may use on this node; infinite if Slurm does not say.
double job_memory_bytes();

/// How long before its end a job starts to save, if it has so many seconds.
double saving_seconds(double job_seconds);

/// When the run must stop by itself, in seconds since 1970, to have saved before the job ends.
std::optional<long> job_deadline();

}  // namespace gridwalk
