#include "experiments/sedentary/sensors.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <absl/container/flat_hash_set.h>

#include "engine/study/hash.hpp"
#include "experiments/sedentary/logs.hpp"
#include "experiments/sedentary/samples.hpp"
#include "experiments/toolkit/input/times.hpp"

namespace gridwalk::sedentary {
namespace {

/// StudentLife lists a lock, a charge or darkness only if it lasted this long. To know of one any
/// sooner would be to know the future.
constexpr std::int64_t shortest_listed_span = seconds_per_hour;

/// "in[kemeny]" is kemeny, and "near[lodge; currier; ]" is near lodge.
std::string place_in(std::string_view cell) {
  const std::size_t open = cell.find('[');
  if (open == std::string_view::npos) {
    return std::string(cell);
  }
  const auto first = cell.substr(open + 1, cell.find_first_of(";]", open) - open - 1);
  return (cell.starts_with("near") ? "near " : "") + std::string(first);
}

bool is_needed(Sensor sensor, Purpose purpose) {
  constexpr std::array characterised{Sensor::activity, Sensor::audio, Sensor::wifi, Sensor::dark,
                                     Sensor::apps};
  return purpose == Purpose::prediction || std::ranges::contains(characterised, sensor);
}

class PersonReader {
 public:
  PersonReader(const SensorFiles& files, const DataOptions& options, Sources& sources,
               Purpose purpose)
      : files_(files), options_(options), sources_(sources), purpose_(purpose) {}

  CategoryLog codes(Sensor sensor, const Role& role, CodeReader read_code,
                    std::span<const std::string_view> names) {
    SampleCounter samples;
    for_each_file(sensor, [&](const TextTable& table) {
      samples.read(table, table.column(role), read_code);
    });
    return samples.finish(names);
  }

  void read_gps(Sensors& sensors) {
    CategoryCounter travel;
    for_each_file(Sensor::gps, [&](const TextTable& table) {
      const std::size_t latitude = column(table, "latitude");
      const std::size_t longitude = column(table, "longitude");
      const auto state = table.find("travelstate");
      for_each_new_row(table, TimeReader(table), [&](const RowCursor& row, Minute minute) {
        const Fix fix{minute, row.number(latitude), row.number(longitude)};
        if (!std::isnan(fix.latitude) && !std::isnan(fix.longitude)) {
          sensors.fixes.push_back(fix);
        }
        travel.add(minute, state ? plain_name(row.label(*state)) : "");
      });
    });
    std::ranges::sort(sensors.fixes);
    sensors.travel = travel.finish();
  }

  CategoryLog places() {
    CategoryCounter places;
    for_each_file(Sensor::wifi, [&](const TextTable& table) {
      const std::size_t location = column(table, "location");
      for_each_new_row(table, TimeReader(table), [&](const RowCursor& row, Minute minute) {
        places.add(minute, place_in(row.label(location)));
      });
    });
    return places.finish();
  }

  std::optional<std::vector<Span>> spans(Sensor sensor, std::int64_t known_after) {
    std::vector<Span> spans;
    Zone zone = *options_.zone;
    const bool recorded = for_each_file(sensor, [&](const TextTable& table) {
      for (const auto& [start, end] : read_spans(table)) {
        if (start.utc + known_after <= end.utc) {
          // When the clock is put back, a span can end before it began.
          const Minute first = minute_of(zone.local(start.utc + known_after));
          spans.push_back({first, std::max(first, minute_of(end.local))});
        }
      }
    });
    std::ranges::sort(spans);
    return recorded ? std::optional(spans) : std::nullopt;
  }

  void read_running_apps(const AppDirectory& directory, Sensors& sensors) {
    CategoryCounter names;
    CategoryCounter categories;
    struct Use {
      std::string name;
      std::string category;
      std::int64_t records = 0;
    };
    Dictionary packages;
    std::vector<Use> uses;
    for_each_file(Sensor::apps, [&](const TextTable& table) {
      const std::size_t package = column(table, "RUNNING_TASKS_topActivity_mPackage");
      for_each_new_row(table, TimeReader(table), [&](const RowCursor& row, Minute minute) {
        if (const std::string_view label = row.label(package); !label.empty()) {
          const std::uint32_t code = packages.code(label);
          if (code == uses.size()) {
            const auto app = directory.find(label);
            uses.push_back({std::string(app.name), std::string(app.category)});
          }
          ++uses[code].records;
          names.add(minute, uses[code].name);
          categories.add(minute, uses[code].category);
        }
      });
    });
    for (const Use& use : uses) {
      sensors.records_of_app[{use.category, use.name}] += use.records;
    }
    sensors.apps = names.finish();
    sensors.app_categories = categories.finish();
  }

  /// Rows of a time, a place and a meal, with no header.
  void read_dining(Sensors& sensors) {
    CategoryCounter places;
    CategoryCounter meals;
    const auto read = [&](const TextTable& table) {
      if (table.names().size() < 3) {
        table.lack("dining needs three columns: time, place and meal");
      }
      for_each_new_row(table, TimeReader(table, 0), [&](const RowCursor& row, Minute minute) {
        places.add(minute, row.label(1));
        meals.add(minute, row.label(2));
      });
    };
    if (for_each_file(Sensor::dining, read, {.header = TableLayout::Header::optional})) {
      sensors.dining_places = places.finish();
      sensors.meals = meals.finish();
    }
  }

  std::optional<std::vector<Appointment>> calendar() {
    std::vector<Appointment> appointments;
    const bool recorded = for_each_file(Sensor::calendar, [&](const TextTable& table) {
      TimeReader starts(table, column(table, "TIME"), column(table, "DATE"));
      starts.presume(DateOrder::month_first);  // a short calendar often leaves it open
      const TimeReader logged(table, column(table, "timestamp"));
      for_each_new_row(table, logged, [&](const RowCursor& row, Minute known) {
        if (const auto start = starts.read(row)) {
          appointments.push_back({minute_of(start->local), known});
        }
      });
    });
    std::ranges::sort(appointments);
    return recorded ? std::optional(appointments) : std::nullopt;
  }

 private:
  static std::size_t column(const TextTable& table, std::string_view name) {
    return table.column(name, "StudentLife's layout");
  }

  /// False if the sensor is not needed, or has no file or only blank ones.
  bool for_each_file(Sensor sensor, const auto& read, TableLayout layout = {}) {
    if (!files_.contains(sensor)) {
      return false;
    }
    seen_rows_.clear();
    bool recorded = false;
    for (const std::filesystem::path& path : files_.at(sensor)) {
      std::string text = read_text(path);
      sources_.add(path, text);
      if (is_needed(sensor, purpose_) && text.find_first_not_of(" \t\r\n") != std::string::npos) {
        read(TextTable(path, std::move(text), options_, layout));
        recorded = true;
      }
    }
    return recorded;
  }

  /// Passes over rows with no time, and exact copies of an earlier row of this sensor.
  void for_each_new_row(const TextTable& table, TimeReader times, const auto& read) {
    std::string cells;
    seen_rows_.reserve(seen_rows_.size() + table.text().size() / 100);  // a long row's bytes
    for (RowCursor row = table.rows(); row.next();) {
      cells.clear();
      for (std::size_t column = 0; column < table.names().size(); ++column) {
        cells.append(row.text(column)).push_back('\0');
      }
      const auto time = times.read(row);
      if (time && seen_rows_.insert(stable_hash(cells)).second) {
        read(row, minute_of(time->local));
      }
    }
  }

  const SensorFiles& files_;
  const DataOptions& options_;
  Sources& sources_;
  Purpose purpose_;
  absl::flat_hash_set<std::uint64_t> seen_rows_;
};

}  // namespace

Person read_person(std::string name, const SensorFiles& files, const AppDirectory& apps,
                   const DataOptions& options, Sources& sources, Purpose purpose) {
  PersonReader reader(files, options, sources, purpose);
  Person person{.name = std::move(name)};
  person.activity = reader.codes(Sensor::activity, activity_role, read_activity, activity_names);
  Sensors& sensors = person.sensors.emplace();
  sensors.audio = reader.codes(Sensor::audio, audio_role, read_audio, audio_names);
  reader.read_gps(sensors);
  sensors.places = reader.places();
  sensors.charging = reader.spans(Sensor::charging, shortest_listed_span);
  sensors.locked = reader.spans(Sensor::lock, shortest_listed_span);
  sensors.dark = reader.spans(Sensor::dark, shortest_listed_span);
  sensors.whole_dark = reader.spans(Sensor::dark, 0);
  sensors.conversations = reader.spans(Sensor::conversation, 0);
  reader.read_running_apps(apps, sensors);
  reader.read_dining(sensors);
  sensors.calendar = reader.calendar();
  return person;
}

}  // namespace gridwalk::sedentary
