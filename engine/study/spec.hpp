#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "engine/study/parameter.hpp"

namespace gridwalk {

struct Range {
  double min = 0;
  double max = 0;
  bool log = false;
  /// Both bounds were whole numbers, so the draws are too.
  bool whole = false;
};

/// A single value is a choice of one.
using Choices = std::vector<Value>;
using Domain = std::variant<Choices, Range>;

/// One family of trials: a [[space]] of the spec, checked.
struct Block {
  std::string name;
  /// By parameter; `model` is always there.
  std::map<std::string, Domain> domains;
  /// In a grid, the draws from the ranges for each combination of the choices.
  std::int64_t draws = 1;
  /// Empty, unless the block is of a part other than the study's first.
  std::string part;
};

/// The metric of an objective, which may start with "max:" or "min:".
inline std::string bare_objective(const std::string& objective) {
  return objective.substr(objective.starts_with("max:") || objective.starts_with("min:") ? 4 : 0);
}

/// A spec with the command line's changes and all defaults in it.
struct Spec {
  std::string study;
  /// Where the spec's file is or, for a built-in one, the working folder.
  std::filesystem::path folder;
  std::uint64_t seed = 1;
  /// `path` lists the files or folders to read.
  Options data;
  Options evaluation;
  Options search;
  /// Times are in seconds.
  Options budget;
  Options output;
  /// The parts to summarise: the spec's, and in a resumed run those of its earlier starts.
  Texts parts;
  /// The blocks of the spec's parts. There may be none.
  std::vector<Block> space;
  /// All of the above as TOML.
  std::string text;
  /// Results steer the search, through a sampler that learns or a pruner. Its fold scores are then
  /// flattered, so a study sets rows aside to score the winner on.
  bool is_steered = false;

  bool has_objective(std::string_view metric) const {
    return std::ranges::contains(search.texts("objectives"), metric, bare_objective);
  }
  bool has_budget() const { return budget.has("core_hours") || budget.has("wall_time"); }
};

}  // namespace gridwalk
