#pragma once

namespace gridwalk {

struct Build {
  const char* version;
  const char* commit;
  const char* libraries;
};

/// It has a folder to itself, so that a new commit recompiles nothing else.
extern const Build this_build;

}  // namespace gridwalk
