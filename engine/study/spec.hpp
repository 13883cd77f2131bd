#pragma once

#include <cstdint>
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

/// A spec with the command line's changes and all defaults in it.
struct Spec {
  std::string study;
  std::uint64_t seed = 1;
  /// `path` lists the files or folders to read.
  Options data;
  Options evaluation;
  Options search;
  Options output;
  /// The parts to summarise: the spec's, and in a resumed run those of its earlier starts.
  Texts parts;
  /// The blocks of the spec's parts. There may be none.
  std::vector<Block> space;
  /// All of the above as TOML.
  std::string text;
};

}  // namespace gridwalk
