#pragma once

#include <string>
#include <vector>

#include "engine/study/study.hpp"

namespace gridwalk {

/// A spec as the command line gives it.
struct SpecRequest {
  /// A TOML file, or the name of a built-in study.
  std::string spec;
  /// In place of `data.path`.
  Texts data;
  /// The names of the blocks to keep; all, if empty.
  Texts only;
  /// KEY=VALUE.
  Texts changes;
  /// Where a program of the spec runs, if the spec is a copy that lies elsewhere.
  std::string folder;
  /// If not empty, it is the spec, and `spec` only names it in messages.
  std::string text;
};

/// Throws an InputError that gives the file, the line and the nearest valid name.
Spec read_spec(const SpecRequest& request, const std::vector<StudyDefinition>& studies);

/// Throws an InputError that gives the nearest name.
const StudyDefinition& find_study(const std::vector<StudyDefinition>& studies,
                                  std::string_view name);

}  // namespace gridwalk
