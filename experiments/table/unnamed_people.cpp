#include "experiments/table/unnamed_people.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <ranges>
#include <regex>
#include <utility>

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

namespace gridwalk::table {
namespace {

/// A column of fewer values is more likely a category, such as whether someone is a student.
constexpr std::size_t fewest_people = 5;

void refuse_unless_listed(const std::filesystem::path& path, const std::string& column,
                          const Options& data) {
  const auto lists_it = [&](const char* key) {
    return data.has(key) && std::ranges::contains(data.texts(key), plain_name(column), plain_name);
  };
  if (std::ranges::none_of(std::array{"ignore", "inputs", "categorical"}, lists_it)) {
    throw InputError(
        fmt::format("{}: column {} may name people; if it does, set data.participant to it, and "
                    "if not, list it in data.categorical, data.inputs or data.ignore",
                    path.string(), quote(column)));
  }
}

bool is_named_like_people(const std::string& column) {
  static const std::regex names(
      "(participant|subject|patient|person|user|volunteer|student|child|client|customer|member|"
      "employee|athlete|individual|wearer)(name|code|no|number)?|"
      "(first|last|full|nick|sur)?name|code|initials|pseudonym|alias|email");
  return std::regex_match(plain_name(column), names);
}

std::size_t different_values(const Variable& input) {
  if (input.is_categorical()) {
    return input.levels.size();
  }
  auto filled = input.numbers | std::views::filter([](double value) { return !std::isnan(value); });
  return absl::flat_hash_set<double>(filled.begin(), filled.end()).size();
}

bool fills_one_run_each(const Variable& input) {
  return input.is_categorical() &&
         std::cmp_less_equal(
             std::ranges::distance(input.codes | std::views::chunk_by(std::equal_to())),
             input.levels.size());
}

}  // namespace

void refuse_unnamed_ids(const TextTable& table, const Options& data, std::size_t target) {
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    if (column != target && may_name_people(table, column)) {
      refuse_unless_listed(table.path(), table.names()[column], data);
    }
  }
}

void refuse_unnamed_people(const Dataset& dataset, const Options& data,
                           const std::filesystem::path& path) {
  // In one series, runs are stretches of time, such as months.
  const std::vector<std::int64_t>& times = dataset.observations.time;
  const bool follows_time = !times.empty() && (std::ranges::is_sorted(times) ||
                                               std::ranges::is_sorted(times, std::greater()));
  for (const Variable& input : dataset.inputs) {
    if (is_named_like_people(input.name) || (!follows_time && fills_one_run_each(input))) {
      const std::size_t values = different_values(input);
      if (values >= fewest_people && groups_rows(values, input.size())) {
        refuse_unless_listed(path, input.name, data);
      }
    }
  }
}

}  // namespace gridwalk::table
