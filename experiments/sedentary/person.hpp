#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "engine/study/setting.hpp"
#include "experiments/toolkit/input/zone.hpp"

namespace gridwalk::sedentary {

/// Minutes since 1970 on the local clock. Buckets are whole minutes, so logs are kept no finer.
using Minute = std::int32_t;

inline constexpr Minute minutes_per_day = 1'440;
inline constexpr Minute minutes_per_week = 7 * minutes_per_day;

constexpr Minute minute_of(std::int64_t local_seconds) {
  return static_cast<Minute>(floor_divide(local_seconds, seconds_per_minute));
}

/// In the order of StudentLife's codes.
inline constexpr std::array<std::string_view, 4> activity_names{"stationary", "walking", "running",
                                                                "unknown"};
inline constexpr std::array<std::string_view, 4> audio_names{"silence", "voice", "noise",
                                                             "unknown"};
inline constexpr std::uint32_t stationary = 0;
inline constexpr std::uint32_t unknown_activity = 3;

/// How often a category was logged in one minute.
struct Tally {
  Minute minute = 0;
  std::uint32_t code = 0;
  std::uint32_t count = 0;
};

struct CategoryLog {
  /// A tie for the commonest goes to the earlier name.
  Texts names;
  std::vector<Tally> tallies;
};

struct Measure {
  Minute minute = 0;
  double value = 0;

  auto operator<=>(const Measure&) const = default;
};

struct Fix {
  Minute minute = 0;
  double latitude = 0;
  double longitude = 0;

  auto operator<=>(const Fix&) const = default;
};

/// The first and the last minute that a state touches.
struct Span {
  Minute first = 0;
  Minute last = 0;

  auto operator<=>(const Span&) const = default;
};

struct Appointment {
  Minute minute = 0;
  /// When the phone logged it.
  Minute known = 0;

  auto operator<=>(const Appointment&) const = default;
};

/// A weekly meeting of a course, in minutes from Monday 00:00.
struct Lesson {
  std::string course;
  std::string building;
  Minute begin = 0;
  Minute end = 0;

  auto operator<=>(const Lesson&) const = default;
};

/// StudentLife's sources. An optional one tells "nothing happened" from "not recorded".
struct Sensors {
  CategoryLog audio;
  std::vector<Fix> fixes;
  CategoryLog travel;
  CategoryLog places;
  std::optional<std::vector<Span>> charging;
  std::optional<std::vector<Span>> locked;
  std::optional<std::vector<Span>> dark;
  /// From their very start, which is known only later. They describe, and must not predict.
  std::optional<std::vector<Span>> whole_dark;
  std::optional<std::vector<Span>> conversations;
  CategoryLog apps;
  CategoryLog app_categories;
  /// By category, then name.
  std::map<std::pair<std::string, std::string>, std::int64_t> records_of_app;
  std::optional<CategoryLog> dining_places;
  std::optional<CategoryLog> meals;
  std::optional<std::vector<Lesson>> lessons;
  std::vector<Minute> deadlines;
  std::optional<std::vector<Appointment>> calendar;
};

/// A further column of an activity table.
struct OwnContext {
  std::string name;
  std::variant<CategoryLog, std::vector<Measure>> log;
};

/// One participant's logs, each in order. All people have sensors, or all the same own contexts.
struct Person {
  std::string name;
  CategoryLog activity;
  std::optional<Sensors> sensors;
  std::vector<OwnContext> own_contexts;
};

/// The characterisation alone needs fewer sensors. The others' files then only count as sources.
enum class Purpose { prediction, characterisation };

struct Cohort {
  /// In the order of their names.
  std::vector<Person> people;
  Texts notes;
  /// Among the sources, but read only by the parts that need them.
  std::vector<std::filesystem::path> place_tables;
  std::vector<std::filesystem::path> surveys;
};

}  // namespace gridwalk::sedentary
