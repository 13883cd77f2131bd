#pragma once

#include <filesystem>
#include <string>

#include "engine/report/render.hpp"
#include "engine/runtime/machine.hpp"
#include "engine/study/study.hpp"

/// The commands other than `run`. Each prints its result to stdout, and throws if it fails.

namespace gridwalk {

void plan(const Spec& spec, const StudyDefinition& definition, const Allowance& allowance);

/// To stdout if there is no output.
void prepare_rows(const Spec& spec, const StudyDefinition& definition,
                  const std::filesystem::path& output, const Allowance& allowance);

void synthesize(const StudyDefinition& definition, SyntheticRequest request);

struct ShowRequest {
  std::filesystem::path file;
  /// If empty: the leaderboard or, in CSV and JSON, `trials`.
  std::string table;
  Format format = Format::table;
  std::size_t top = 5;
};

void show(const ShowRequest& request);

void validate(const std::filesystem::path& file);

}  // namespace gridwalk
