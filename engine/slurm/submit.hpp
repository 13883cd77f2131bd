#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "engine/runtime/machine.hpp"
#include "engine/study/study.hpp"

namespace gridwalk {

struct SubmitRequest {
  std::filesystem::path output;
  std::optional<int> nodes;
  std::string time;
  std::string site;
  bool is_dry_run = false;
  Texts sbatch_options;
};

/// Checks all that can be checked here, sizes the job, writes its script beside the output and
/// queues it. It prints the job's id or, in a dry run, only the script.
void submit(const Spec& spec, const StudyDefinition& definition, const SubmitRequest& request,
            const Allowance& allowance);

}  // namespace gridwalk
