#pragma once

#include <exception>
#include <map>
#include <string>
#include <string_view>
#include <vector>

/// The parsers that take any bytes. libFuzzer drives each alone, from scripts/lib/fuzz.sh, and
/// mutation_test.cpp drives them all with seeded changes.

namespace gridwalk::fuzz {

struct Target {
  /// Inputs that it accepts.
  std::vector<std::string> (*seeds)();
  /// Gives whether the bytes were accepted, or refused with a message. Any exception is a fault.
  bool (*accepts)(std::string_view bytes);
};

/// Those that are linked in, by name.
inline std::map<std::string, Target>& targets() {
  static std::map<std::string, Target> all;
  return all;
}

inline bool add_target(const std::string& name, Target target) {
  return targets().emplace(name, target).second;
}

struct BrokenPromise : std::exception {
  explicit BrokenPromise(const char* broken) : promise(broken) {}
  const char* what() const noexcept override { return promise; }

  const char* promise;
};

inline void require(bool holds, const char* promise) {
  if (!holds) {
    throw BrokenPromise(promise);
  }
}

}  // namespace gridwalk::fuzz
