#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/store/result_file.hpp"

namespace gridwalk {

struct PageSource {
  std::string name;
  /// Gives the run's attributes, and at least those of the named tables that it has.
  std::function<Results(const Texts& tables)> read;
};

enum class Audience {
  /// Aggregates only, with no ids.
  anyone,
  /// Also pictures of single people, and all notes and errors in full.
  study_team
};

/// One HTML page that needs nothing else. Several runs are also compared with the first.
std::string make_page(const std::vector<PageSource>& sources, Audience audience);

}  // namespace gridwalk
