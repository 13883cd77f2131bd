#pragma once

#include <cstdint>
#include <flat_map>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace gridwalk {

using Integers = std::vector<std::int64_t>;
using Texts = std::vector<std::string>;
using TextMap = std::map<std::string, std::string>;
using Value = std::variant<bool, std::int64_t, double, std::string, Integers, Texts, TextMap>;

/// As a person would write it. Numbers keep all their digits.
std::string to_text(const Value& value);

/// Named values that were checked against their Parameters, with the defaults filled in.
/// Asking for a name that is absent, or of another kind, is a fault of the caller.
struct Setting {
  /// Flat, since a sweep copies a setting several times for each trial.
  std::flat_map<std::string, Value, std::less<>> values;

  bool has(std::string_view name) const { return values.contains(name); }
  const Value& at(std::string_view name) const;

  bool flag(std::string_view name) const { return std::get<bool>(at(name)); }
  std::int64_t integer(std::string_view name) const { return std::get<std::int64_t>(at(name)); }
  double real(std::string_view name) const { return std::get<double>(at(name)); }
  const std::string& text(std::string_view name) const { return std::get<std::string>(at(name)); }
  const Integers& integers(std::string_view name) const { return std::get<Integers>(at(name)); }
  const Texts& texts(std::string_view name) const { return std::get<Texts>(at(name)); }
  const TextMap& text_map(std::string_view name) const { return std::get<TextMap>(at(name)); }

  bool operator==(const Setting&) const = default;
};

/// One section of a spec, such as [data].
using Options = Setting;

/// `name=value` pairs in the order of their names. Keys are hashes of this, so it must not change.
std::string to_text(const Setting& setting);

}  // namespace gridwalk
