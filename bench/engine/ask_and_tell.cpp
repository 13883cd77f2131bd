// Lets another program be the objective of a search, so that a peer can face the very same one.
//
// Each search begins with a line of JSON on stdin: its sampler, seed, lag, trials, and ranges by
// model and key. Then each trial is a line on stdout, answered by a line with its losses, and an
// empty line ends the search.

#include <iostream>

#include <nlohmann/json.hpp>

#include "tests/support/search.hpp"

namespace gridwalk {
namespace {

using Json = nlohmann::json;

testing::Search search_for(const Json& request) {
  testing::Search search{.sampler = request.at("sampler"),
                         .trials = request.at("trials"),
                         .lag = request.at("lag"),
                         .seed = request.at("seed")};
  for (const auto& [model, ranges] : request.at("space").items()) {
    std::map<std::string, Domain> domains;
    for (const auto& [key, range] : ranges.items()) {
      domains[key] = Range{range.at("min"), range.at("max"), range.at("log"), range.at("whole")};
    }
    testing::add_model(search, model, domains);
  }
  return search;
}

Attempt ask(const Json& space, const Trial& trial) {
  Json values;
  for (const auto& [key, range] : space.at(trial.model()).items()) {
    values[key] = trial.setting.real(key);
  }
  std::cout << Json::array({trial.model(), values}) << '\n';
  std::string line;
  std::getline(std::cin, line);
  return {.losses = Json::parse(line).get<std::vector<double>>()};
}

}  // namespace
}  // namespace gridwalk

int main() try {
  for (std::string line; std::getline(std::cin, line);) {
    const auto request = gridwalk::Json::parse(line);
    gridwalk::search_for(request).run(std::bind_front(gridwalk::ask, request.at("space")));
    std::cout << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
