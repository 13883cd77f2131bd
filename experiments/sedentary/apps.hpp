#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "experiments/toolkit/input/table.hpp"

namespace gridwalk::sedentary {

struct App {
  /// One that ends in * stands for all packages that start so.
  std::string_view package;
  std::string_view name;
  std::string_view category;
};

/// Common Android packages, with categories after those of Google Play.
std::span<const App> builtin_apps();

/// Names and categories of apps by their package.
class AppDirectory {
 public:
  AppDirectory();

  /// From the columns package, name and category. Its entries go before the built-in ones.
  void add(const TextTable& table);

  /// An app that is not listed is named by its package, and its category is "unknown".
  App find(std::string_view package) const;

 private:
  struct Entry {
    std::string name;
    std::string category;
  };

  void add(const App& app);

  std::map<std::string, Entry, std::less<>> packages_;
  std::map<std::string, Entry, std::greater<>> prefixes_;  // the longer of two comes first
};

}  // namespace gridwalk::sedentary
