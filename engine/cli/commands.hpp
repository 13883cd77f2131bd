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
  /// In place of results, what a paper's methods section needs.
  bool methods = false;
};

void show(const ShowRequest& request);

struct ReportRequest {
  Texts files;
  /// If empty: the first file's name with .html, in the working folder.
  std::string output;
  bool people = false;
};

void report(const ReportRequest& request);

void validate(const std::filesystem::path& file);

}  // namespace gridwalk
