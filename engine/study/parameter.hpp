#pragma once

#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/study/setting.hpp"

namespace gridwalk {

enum class Kind {
  flag,
  integer,
  real,
  text,  ///< A number or flag in the spec is taken as its spelling.
  integers,
  texts,  ///< One text in the spec is taken as a list of one.
  text_map,
  paths,     ///< Texts, relative to the spec. A resumed run compares the files' content, not these.
  duration,  ///< Real seconds, which the spec may also write as "90s", "30m", "2h" or "3d".
  any,       ///< Whatever the spec gives.
};

/// A key that a spec may hold. Its name, default and limits are stated here and nowhere else.
struct Parameter {
  std::string name;
  Kind kind = Kind::text;
  /// With none, an option is absent unless given, and a trial's parameter must be given.
  std::optional<Value> fallback;
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
  /// The texts allowed; any, if empty.
  Texts choices;
  /// Trials that differ in this predict different things, and are not ranked against each other.
  bool defines_target = false;
  /// A list of integers may instead be given by its length and a rule for each item, under these
  /// two keys: `widths` by `depth` and `width`.
  std::string length_key;
  std::string item_key;
};

using Parameters = std::vector<Parameter>;

const Parameter* find_parameter(const Parameters& parameters, std::string_view name);

/// The value in the parameter's own kind. Throws an InputError that says what is allowed.
Value checked(const Parameter& parameter, Value value);

Texts names_of(const auto& items) {
  Texts names;
  names.reserve(items.size());
  for (const auto& item : items) {
    names.push_back(item.name);
  }
  return names;
}

/// "unknown WHAT 'GIVEN'; the nearest valid one is ...", for an error message.
std::string unknown_name(std::string_view what, std::string_view given, const Texts& valid);

}  // namespace gridwalk
