#include "engine/page/fields.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <unordered_map>

#include <fmt/format.h>

namespace gridwalk::page {
namespace {

/// The runs of digits, as in "[64, 32]" or "2018-09-01T22:39".
Integers numbers_in(const std::string& text) {
  Integers numbers;
  for (std::size_t at = 0; (at = text.find_first_of("0123456789", at)) != std::string::npos;) {
    at = std::from_chars(&text[at], text.data() + text.size(), numbers.emplace_back()).ptr -
         text.data();
  }
  return numbers;
}

/// Days since 1970, with the time of day as it is written.
double days_in(const Integers& parts) {
  if (parts.size() < 3) {
    return NAN;
  }
  const std::chrono::sys_days day = std::chrono::year(parts[0]) / parts[1] / parts[2];
  const double minutes = parts.size() < 5 ? 0 : 60.0 * parts[3] + parts[4];
  return day.time_since_epoch().count() + minutes / (24 * 60);
}

Field computed(const Field& texts, const std::string& type,
               const std::function<double(const Integers&)>& compute) {
  Reals of_level;
  for (const std::string& level : texts.levels) {
    of_level.push_back(compute(numbers_in(level)));
  }
  Field field{type, Reals(texts.values.size(), NAN)};
  for (std::size_t row = 0; row < texts.values.size(); ++row) {
    if (texts.type == "category" && !std::isnan(texts.values[row])) {
      field.values[row] = of_level[static_cast<std::size_t>(texts.values[row])];
    }
  }
  return field;
}

Field gathered(const Column& column, std::span<const std::optional<std::size_t>> rows) {
  Field field{column.is_text() ? "category" : "number", Reals(rows.size(), NAN)};
  std::unordered_map<std::string, std::size_t> codes;
  for (std::size_t place = 0; place < rows.size(); ++place) {
    if (!rows[place]) {
      continue;
    }
    if (!column.is_text()) {
      field.values[place] = number_at(column, *rows[place]);
    } else if (const std::string text = text_at(column, *rows[place]); !text.empty()) {
      const auto [code, is_new] = codes.try_emplace(text, codes.size());
      if (is_new) {
        field.levels.push_back(text);
      }
      field.values[place] = code->second;
    }
  }
  return field;
}

}  // namespace

std::string Field::label(std::size_t row) const {
  if (std::isnan(values[row])) {
    return "";
  }
  return type == "category" ? levels[static_cast<std::size_t>(values[row])]
                            : fmt::format("{:.10g}", values[row]);
}

FieldSource::FieldSource(const Scoreboard& scoreboard, const Table& table, const Table* joined,
                         const Texts& keys)
    : table_(table), metric_(scoreboard.metric().name) {
  Link& own = links_.emplace_back(Link{&table, {}});
  for (std::size_t row = 0; row < table.rows(); ++row) {
    own.rows.emplace_back(row);
  }
  if (joined != nullptr) {
    links_.push_back(link_to(*joined, keys));
  }
  if (table.find("trial") != nullptr) {
    links_.push_back(link_to(scoreboard.trials(), {"trial"}));
  }
}

FieldSource::Link FieldSource::link_to(const Table& other, const Texts& keys) const {
  const auto key_at = [&](const Table& table, std::size_t row) {
    Integers key;
    for (const std::string& name : keys) {
      key.push_back(table.cells<Integers>(name)[row]);
    }
    return key;
  };
  std::map<Integers, std::size_t> rows;
  for (std::size_t row = 0; row < other.rows(); ++row) {
    rows.emplace(key_at(other, row), row);
  }
  Link link{&other, {}};
  for (std::size_t row = 0; row < table_.rows(); ++row) {
    const auto found = rows.find(key_at(table_, row));
    link.rows.push_back(found == rows.end() ? std::nullopt : std::optional(found->second));
  }
  return link;
}

std::optional<Field> FieldSource::column(const std::string& name) const {
  const bool is_score = name == "score" || name == "score_low" || name == "score_high";
  for (const Link& link : links_) {
    if (const Column* found = link.table->find(is_score ? metric_ + name.substr(5) : name)) {
      return gathered(*found, link.rows);
    }
  }
  return {};
}

Field FieldSource::hours_of(const Field& times) const {
  Field hours = computed(times, "clock", days_in);
  const Field dates = computed(column("date").value_or(times), "date", days_in);
  std::ranges::transform(hours.values, dates.values, hours.values.begin(),
                         [](double time, double date) { return 24 * (time - std::floor(date)); });
  return hours;
}

std::optional<Field> FieldSource::field(const std::string& expression) const {
  const std::size_t open = expression.find('(');
  if (open == std::string::npos || !expression.ends_with(')')) {
    return column(expression);
  }
  const std::string function = expression.substr(0, open);
  const auto texts = column(expression.substr(open + 1, expression.size() - open - 2));
  if (!texts) {
    return {};
  }
  if (function == "count") {
    return computed(*texts, "number", [](const Integers& all) -> double { return all.size(); });
  }
  if (function == "sum" || function == "number") {
    return computed(*texts, "number",
                    [](const Integers& all) { return std::reduce(all.begin(), all.end(), 0.0); });
  }
  if (function == "date") {
    return computed(*texts, "date", [](const Integers& parts) { return 864e5 * days_in(parts); });
  }
  if (function == "weekday") {
    // 1970 began on a Thursday.
    Field days = computed(*texts, "category", [](const Integers& parts) {
      return std::fmod(std::fmod(std::floor(days_in(parts)), 7) + 10, 7);
    });
    days.levels = {"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"};
    return days;
  }
  return function == "hours" ? std::optional(hours_of(*texts)) : std::nullopt;
}

}  // namespace gridwalk::page
