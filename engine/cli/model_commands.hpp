#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <stop_token>
#include <vector>

#include "engine/runtime/machine.hpp"
#include "engine/spec/spec_reader.hpp"

/// The commands that take up the trials of a finished run again.

namespace gridwalk {

struct PredictOptions {
  /// Its `spec` is the result file, and its `data` and `changes` are for the new data.
  SpecRequest source;
  /// With none, the stored model, or else the one that would have been stored.
  std::optional<std::int64_t> trial;
  /// Where the run's own data is, if it has moved.
  Texts training;
  /// To stdout if empty.
  std::filesystem::path output;
  Allowance allowance;
};

void predict_from_file(const PredictOptions& options, const std::vector<StudyDefinition>& studies);

struct RetimeOptions {
  /// Its `spec` is the result file, and its `data` and `changes` find the run's own data.
  SpecRequest source;
  int repeats = 5;
  Allowance allowance;
};

void retime(const RetimeOptions& options, const std::vector<StudyDefinition>& studies,
            const std::stop_token& stop);

}  // namespace gridwalk
