#include "experiments/sedentary/apps.hpp"

namespace gridwalk::sedentary {
namespace {

constexpr const char* builtin_table =
#include "experiments/sedentary/apps.csv.inc"
    ;

}  // namespace

std::vector<App> read_apps(const TextTable& table) {
  const std::size_t package = table.column("package", "the format of data.apps");
  const std::size_t category = table.column("category", "the format of data.apps");
  const auto name = table.find("name");
  std::vector<App> apps;
  for (RowCursor row = table.rows(); row.next();) {
    apps.push_back({std::string(row.label(package)), std::string(name ? row.label(*name) : ""),
                    std::string(row.label(category))});
  }
  return apps;
}

std::vector<App> builtin_apps() {
  const DataOptions options;
  return read_apps(TextTable("apps.csv", builtin_table, options));
}

void AppDirectory::add(const std::vector<App>& apps) {
  for (const App& app : apps) {
    if (app.package.ends_with('*')) {
      prefixes_[app.package.substr(0, app.package.size() - 1)] = app;
    } else {
      packages_[app.package] = app;
    }
  }
}

AppDirectory::Labels AppDirectory::find(std::string_view package) const {
  const auto labels = [&](std::string_view name, std::string_view category) {
    return Labels{name.empty() ? package : name, category.empty() ? "unknown" : category};
  };
  if (const auto listed = packages_.find(package); listed != packages_.end()) {
    return labels(listed->second.name, listed->second.category);
  }
  for (const auto& [prefix, app] : prefixes_) {
    if (package.starts_with(prefix)) {
      return labels(app.name, app.category);
    }
  }
  return labels("", "");
}

}  // namespace gridwalk::sedentary
