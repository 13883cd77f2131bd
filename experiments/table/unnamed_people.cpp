#include "experiments/table/unnamed_people.hpp"

#include <algorithm>
#include <array>
#include <regex>

#include <fmt/format.h>

#include "experiments/table/roles.hpp"

namespace gridwalk::table {
namespace {

/// A column of fewer values is more likely a category, such as whether someone is a student.
constexpr std::size_t fewest_people = 5;

bool is_listed(const std::string& column, const Options& data) {
  return std::ranges::any_of(std::array{"ignore", "inputs", "categorical"},
                             [&](const char* key) { return lists_column(data, key, column); });
}

std::string refusal_of(const TextTable& table, std::size_t column, std::string_view cause) {
  return fmt::format(
      "{}: column {} may name people, as {}; if it does, set data.participant to it, and if not, "
      "list it in data.categorical, data.inputs or data.ignore",
      table.path().string(), quote(table.names()[column]), cause);
}

bool is_named_like_people(const std::string& column) {
  static const std::regex names(
      "((participant|subject|patient|person|user|respondent|volunteer|student|child|client|"
      "customer|member|employee|athlete|individual|wearer)(name|code|no|number)?|"
      "(first|last|full|nick|sur)?name|code|initials|pseudonym|alias|email)s?");
  return std::regex_match(plain_name(column), names);
}

/// The filled cells of one column, as far as they have been read.
struct ColumnTally {
  std::size_t column = 0;
  bool is_named = false;
  Dictionary values;
  std::size_t cells = 0;
  std::size_t runs = 0;
  std::size_t last = 0;

  /// False once the column has shown that it names no people.
  bool add(const RowCursor& row) {
    const std::string_view cell = row.text(column);
    if (is_missing_quantity(cell)) {
      return true;
    }
    if (cells == 0 && !is_named && (row.try_number(column) || parse_time(cell))) {
      return false;
    }
    const std::size_t code = values.code(cell);
    runs += cells++ == 0 || code != last ? 1 : 0;
    last = code;
    return is_named ||
           (runs <= 2 * (values.size() + fewest_people) && values.size() <= most_categories);
  }

  /// A few rows may have been added later, away from their person's.
  bool fills_runs() const { return 2 * runs <= 3 * values.size() && 2 * runs <= cells; }
};

}  // namespace

void refuse_unnamed_ids(const TextTable& table, const Options& data, std::size_t target) {
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    if (column != target && may_name_people(table, column) &&
        !is_listed(table.names()[column], data)) {
      throw InputError(refusal_of(table, column, "it is named like an id and its values repeat"));
    }
  }
}

std::vector<PossiblePeople> find_possible_people(const TextTable& table, const Options& data,
                                                 std::size_t target) {
  std::vector<ColumnTally> tallies;
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    if (const std::string& name = table.names()[column];
        column != target && !is_listed(name, data)) {
      tallies.push_back({.column = column, .is_named = is_named_like_people(name)});
    }
  }
  for (RowCursor row = table.rows(); !tallies.empty() && row.next();) {
    std::erase_if(tallies, [&](ColumnTally& tally) { return !tally.add(row); });
  }
  std::vector<PossiblePeople> found;
  for (const ColumnTally& tally : tallies) {
    const std::size_t values = tally.values.size();
    if (values >= fewest_people && groups_rows(values, tally.cells) &&
        (tally.is_named || tally.fills_runs())) {
      const std::string cause =
          tally.is_named ? fmt::format("its name suggests so and its {} values repeat", values)
                         : fmt::format("its {} values each fill a run of rows", values);
      found.push_back({refusal_of(table, tally.column, cause), !tally.is_named});
    }
  }
  return found;
}

}  // namespace gridwalk::table
