#include "engine/store/schema.hpp"

#include <algorithm>
#include <set>
#include <unordered_set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace gridwalk {
namespace {

using Json = nlohmann::ordered_json;

const Json& schema() {
  static const Json parsed = Json::parse(
#include "hdf5-schemas/results-1.json.inc"
  );
  return parsed;
}

std::string_view type_of(const Column& column) {
  if (column.is_text()) {
    return "text";
  }
  return std::holds_alternative<Reals>(column.cells) ? "real" : "integer";
}

Integers integers_of(const Column& column) {
  if (const auto* small = std::get_if<SmallIntegers>(&column.cells)) {
    return {small->begin(), small->end()};
  }
  const auto* integers = std::get_if<Integers>(&column.cells);
  return integers != nullptr ? *integers : Integers{};
}

class Checker {
 public:
  explicit Checker(const Results& results) : results_(results) {}

  Texts run() {
    for (const auto& [name, description] : schema().at("attributes").items()) {
      if (!results_.attributes.contains(name)) {
        violations_.push_back(fmt::format("the attribute {} is missing", name));
      }
    }
    for (const auto& [name, rules] : schema().at("tables").items()) {
      if (const Table* table = results_.find(name)) {
        check_table(*table, rules);
      } else if (!rules.value("optional", false)) {
        violations_.push_back(fmt::format("the table {} is missing", name));
      }
    }
    for (const Table& table : results_.tables) {
      check_shape(table);
    }
    return violations_;
  }

 private:
  void report(const Table& table, std::string_view column, std::string_view fault) {
    violations_.push_back(fmt::format("{}.{} {}", table.name, column, fault));
  }

  void check_shape(const Table& table) {
    std::set<std::string_view> names;
    for (const Column& column : table.columns) {
      if (column.size() != table.rows()) {
        report(table, column.name, "differs in length from the first column");
      }
      if (!names.insert(column.name).second) {
        report(table, column.name, "stands twice");
      }
    }
  }

  void check_table(const Table& table, const Json& rules) {
    for (const auto& [name, column_rules] : rules.at("columns").items()) {
      check_column(table, name, column_rules);
    }
    const Table* metrics = results_.find("metrics");
    const Column* names = metrics != nullptr ? metrics->find("name") : nullptr;
    if (names == nullptr || type_of(*names) != "text") {
      return;
    }
    for (const std::string& suffix : rules.value("metric_suffixes", Texts{})) {
      for (const std::string& metric : std::get<Texts>(names->cells)) {
        check_column(table, metric + suffix, {{"type", "real"}});
      }
    }
  }

  void check_column(const Table& table, const std::string& name, const Json& rules) {
    const Column* column = table.find(name);
    if (column == nullptr) {
      report(table, name, "is missing");
      return;
    }
    const std::string type = rules.at("type");
    if (type != "any" && type != type_of(*column)) {
      report(table, name, fmt::format("is {}, and should be {}", type_of(*column), type));
      return;
    }
    if (rules.contains("values")) {
      const Texts allowed = rules.at("values");
      const auto is_allowed = [&](const auto& cell) {
        return std::ranges::contains(allowed, cell);
      };
      require_all(table, name, std::get<Texts>(column->cells), is_allowed, "is not a valid value");
    }
    if (rules.value("unique", false)) {
      std::unordered_set<std::int64_t> seen;
      const auto is_new = [&](std::int64_t cell) { return seen.insert(cell).second; };
      require_all(table, name, integers_of(*column), is_new, "repeats an earlier row");
    }
    if (rules.contains("refers_to")) {
      check_reference(table, *column, rules.at("refers_to"));
    }
  }

  /// The column's values must stand in the column of the same name in the other table.
  void check_reference(const Table& table, const Column& column, const std::string& other_name) {
    const Table* other = results_.find(other_name);
    const Column* keys = other != nullptr ? other->find(column.name) : nullptr;
    if (keys == nullptr) {
      return;
    }
    Integers known = integers_of(*keys);
    std::ranges::sort(known);
    const auto is_known = [&](std::int64_t cell) {
      return std::ranges::binary_search(known, cell);
    };
    require_all(table, column.name, integers_of(column), is_known, "is not in " + other_name);
  }

  void require_all(const Table& table, const std::string& column, const auto& cells,
                   const auto& is_good, const std::string& fault) {
    const auto bad = std::ranges::find_if_not(cells, is_good);
    if (bad != cells.end()) {
      report(table, column, fmt::format("row {}: '{}' {}", bad - cells.begin(), *bad, fault));
    }
  }

  const Results& results_;
  Texts violations_;
};

}  // namespace

TextMap format_attributes() {
  return {{"format", schema().at("format")}, {"format_version", schema().at("format_version")}};
}

Table empty_table(const std::string& name, const std::vector<Metric>& metrics) {
  const std::map<std::string, Value> examples{
      {"integer", 0L}, {"real", 0.0}, {"text", std::string()}, {"any", std::string()}};
  const Json& rules = schema().at("tables").at(name);
  TableBuilder table(name);
  for (const auto& [column, column_rules] : rules.at("columns").items()) {
    table.declare(column, examples.at(column_rules.at("type")));
  }
  for (const Metric& metric : metrics) {
    for (const std::string& suffix : rules.value("metric_suffixes", Texts{})) {
      table.declare(metric.name + suffix, 0.0);
    }
  }
  return table.finish();
}

bool is_reserved_parameter(const std::string& name) {
  const Json& trials = schema().at("tables").at("trials");
  const Texts suffixes = trials.at("metric_suffixes");
  const auto is_suffix = [&](const auto& suffix) {
    return !suffix.empty() && name.ends_with(suffix);
  };
  return (name != "model" && trials.at("columns").contains(name)) ||
         std::ranges::any_of(suffixes, is_suffix);
}

bool is_reserved_column(const std::string& name) {
  const Json& tables = schema().at("tables");
  return name == "model" || is_reserved_parameter(name) ||
         tables.at("tasks").at("columns").contains(name) ||
         tables.at("choosing").at("columns").contains(name);
}

Texts schema_violations(const Results& results) {
  return Checker(results).run();
}

}  // namespace gridwalk
