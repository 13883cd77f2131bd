#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "experiments/toolkit/input/table.hpp"

namespace gridwalk::sedentary {

struct App {
  /// One that ends in * stands for all packages that start so.
  std::string package;
  std::string name;
  std::string category;
};

/// From the columns package, category and, if it is there, name.
std::vector<App> read_apps(const TextTable& table);

/// Common Android packages, with categories after those of Google Play.
std::vector<App> builtin_apps();

/// Names and categories of apps by their package.
class AppDirectory {
 public:
  struct Labels {
    std::string_view name;
    std::string_view category;
  };

  /// These go before any that were added earlier.
  void add(const std::vector<App>& apps);

  /// An app that is not listed is named by its package, and its category is "unknown".
  Labels find(std::string_view package) const;

 private:
  std::map<std::string, App, std::less<>> packages_;
  std::map<std::string, App, std::greater<>> prefixes_;  // the longer of two comes first
};

}  // namespace gridwalk::sedentary
