#include "engine/slurm/site.hpp"

#include <cmath>
#include <cstdlib>
#include <filesystem>

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "engine/spec/toml_values.hpp"
#include "engine/study/error.hpp"

namespace gridwalk {
namespace {

Parameters site_keys() {
  const auto count = [](const char* name, std::optional<Value> fallback, double least) {
    return Parameter{name, Kind::integer, std::move(fallback), least, 1e6};
  };
  return {{.name = "account"},
          {.name = "partition"},
          {.name = "sbatch_options", .kind = Kind::texts, .fallback = Texts{}},
          {.name = "setup", .kind = Kind::texts, .fallback = Texts{}},
          {.name = "launcher", .kind = Kind::texts, .fallback = Texts{"srun", "--mpi=pmix"}},
          count("cores_per_node", {}, 1),
          {.name = "memory_gib_per_node", .kind = Kind::real, .least = 0.1},
          count("max_nodes", 4L, 1),
          {.name = "max_time"},
          count("max_requeues", 20L, 0),
          {.name = "shared_folders", .kind = Kind::paths, .fallback = Texts{}}};
}

std::filesystem::path usual_site_file() {
  const char* settings = std::getenv("XDG_CONFIG_HOME");
  const char* home = std::getenv("HOME");
  const std::filesystem::path folder =
      settings != nullptr ? settings : std::string(home != nullptr ? home : "") + "/.config";
  return folder / "gridwalk/site.toml";
}

/// MINUTES[:SECONDS], HOURS:MINUTES:SECONDS or DAYS-HOURS[:MINUTES[:SECONDS]].
std::optional<double> parse_sbatch_time(const std::string& text) {
  const Texts parts = absl::StrSplit(text, absl::ByAnyChar("-:"));
  const std::size_t mark = text.find_first_of("-:");
  const bool has_days = mark != std::string::npos && text[mark] == '-';
  constexpr std::array<double, 4> units{86'400, 3600, 60, 1};
  std::size_t unit = has_days ? 0 : 2 - std::min<std::size_t>(1, parts.size() / 3);
  if (unit + parts.size() > units.size() ||
      text.rfind('-') != (has_days ? mark : std::string::npos)) {
    return {};
  }
  double seconds = 0;
  for (const std::string& part : parts) {
    std::uint32_t count = 0;
    if (!absl::SimpleAtoi(part, &count)) {
      return {};
    }
    seconds += count * units.at(unit++);
  }
  return seconds;
}

}  // namespace

std::optional<double> parse_time_limit(const std::string& text) {
  if (absl::EqualsIgnoreCase(text, "infinite") || absl::EqualsIgnoreCase(text, "unlimited")) {
    return HUGE_VAL;
  }
  if (const std::optional<double> seconds = parse_sbatch_time(text)) {
    return *seconds == 0 ? HUGE_VAL : *seconds;
  }
  try {
    return std::get<double>(checked({.kind = Kind::duration, .least = 1}, text));
  } catch (const InputError&) {
    return {};
  }
}

Options read_site(std::string file) {
  if (file.empty() && std::filesystem::exists(usual_site_file())) {
    file = usual_site_file();
  }
  const toml::table table = file.empty() ? toml::table() : read_toml(file);
  Options site = read_keys(table, "site key", site_keys());
  if (site.has("max_time")) {
    const std::optional<double> seconds = parse_time_limit(site.text("max_time"));
    if (!seconds) {
      fail_at(table.at("max_time"), R"(max_time must be a time, such as "12:00:00" or "12h")");
    }
    site.values["max_time"] = *seconds;
  }
  for (const std::string& option : site.texts("sbatch_options")) {
    if (!option.starts_with('-')) {
      fail_at(table.at("sbatch_options"), R"(each must start with a dash, as "--mail-type=END")");
    }
  }
  const Texts& launcher = site.texts("launcher");
  if (launcher.empty() || launcher.front().contains(' ')) {
    fail_at(table.at("launcher"), R"(launcher must be a list of words, as ["srun", "--mpi=pmix"])");
  }
  return site;
}

}  // namespace gridwalk
