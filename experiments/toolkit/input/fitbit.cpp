#include "experiments/toolkit/input/fitbit.hpp"

#include <cmath>
#include <numeric>
#include <regex>

#include <fmt/format.h>

#include "experiments/toolkit/input/times.hpp"

namespace gridwalk {
namespace {

/// With their times as they are written.
std::vector<Measurement> read_fitbit_records(const TextTable& table, Quantity quantity) {
  const std::size_t values =
      table.column(quantity == Quantity::heart_rate ? "value.bpm" : "value", "Fitbit's export");
  TimeReader times(table, table.column("dateTime", "Fitbit's export"));
  std::vector<Measurement> records;
  for (RowCursor row = table.rows(); row.next();) {
    const auto time = times.read(row);
    const double value = row.number(values);
    if (value < 0 || value > largest_measurement) {
      row.fail(values, fmt::format("{} is no number from 0 to 1e9", quote(row.text(values))));
    }
    if (time && !std::isnan(value)) {
      records.push_back({.utc = time->utc, .value = static_cast<float>(value)});
    }
  }
  return records;
}

/// A minute, unless all of several records lie whole hours or days apart.
std::int64_t span_of_totals(const std::vector<Measurement>& records) {
  constexpr std::size_t beyond_chance = 5;
  std::int64_t spacing = seconds_per_day;
  for (const Measurement& record : records) {
    spacing = std::gcd(spacing, record.utc - records[0].utc);
    if (spacing % seconds_per_hour != 0) {
      return seconds_per_minute;
    }
  }
  return records.size() < beyond_chance ? seconds_per_minute : spacing;
}

}  // namespace

std::optional<Quantity> fitbit_quantity(const std::filesystem::path& path) {
  static const std::regex form(R"((heart_rate|steps|calories)-\d{4}-\d\d-\d\d( ?\(\d+\))?)");
  const std::string name = bare_name(path);
  if (plain_extension(path) != "json" || !std::regex_match(name, form)) {
    return std::nullopt;
  }
  if (name.starts_with("heart_rate")) {
    return Quantity::heart_rate;
  }
  return name.starts_with("steps") ? Quantity::steps : Quantity::calories;
}

std::optional<Zone> read_fitbit_zone(const std::filesystem::path& profile, Sources& sources) {
  const DataOptions options;
  const TextTable table(profile, read_text(profile), options);
  const auto column = table.find("timezone");
  RowCursor row = table.rows();
  if (!column || !row.next() || row.label(*column).empty()) {
    return std::nullopt;
  }
  const std::string name(row.label(*column));
  sources.add(profile, name);
  try {
    return Zone(name);
  } catch (const InputError&) {
    row.fail(*column, fmt::format("there is no zone {}; set data.time_zone", quote(name)));
  }
}

Measurements read_fitbit(const std::filesystem::path& path, std::optional<Zone> zone,
                         Sources& sources) {
  if (!zone) {
    throw InputError(fmt::format(
        "{}: Fitbit's times are in UTC, and no Profile.csv of this export gives the zone; set "
        "data.time_zone, as to \"Europe/Paris\"",
        path.string()));
  }
  const Quantity quantity = fitbit_quantity(path).value();
  const DataOptions format{.date_order = DateOrder::month_first,
                           .decimal_mark = DecimalMark::point};
  Measurements measurements;
  std::vector<Measurement>& records = measurements.of(quantity) =
      read_fitbit_records(read_table(path, format, sources), quantity);
  const std::int64_t span = quantity == Quantity::heart_rate ? 0 : span_of_totals(records);
  // Calories, like daily totals, are listed for whole days of the person's own clock. So a file of
  // them that starts at midnight is on that clock.
  const bool is_local = (quantity == Quantity::calories || span == seconds_per_day) &&
                        !records.empty() && records[0].utc % seconds_per_day == 0;
  std::size_t kept = 0;
  for (Measurement record : records) {
    const std::int64_t written = record.utc;
    record.utc = is_local ? zone->utc(written) : written;
    record.offset = zone->local(record.utc) - record.utc;
    record.seconds = span;
    // Whole days list the hour that a clock change skips too.
    if (!is_local || record.utc + record.offset == written || span == seconds_per_day) {
      records[kept++] = record;
    }
  }
  records.resize(kept);
  return measurements;
}

}  // namespace gridwalk
