#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "experiments/toolkit/input/times.hpp"
#include "experiments/walking/cohort.hpp"
#include "kernels/core/random.hpp"
#include "tests/support/input_files.hpp"

namespace gridwalk::walking {

/// Friday, 1 March 2024.
inline constexpr std::int32_t first_date = 19'783;

/// One person's steps, by minutes from the first date's midnight.
using Log = std::map<std::int64_t, int>;

constexpr std::int64_t at(std::int64_t day, std::int64_t hour, std::int64_t minute = 0) {
  return day * minutes_per_day + hour * minutes_per_hour + minute;
}

inline void add_minutes(Log& log, std::int64_t start, int minutes, int steps) {
  for (int minute = 0; minute < minutes; ++minute) {
    log[start + minute] = steps;
  }
}

/// Days that are worn and have no walk.
inline Log quiet_days(int days) {
  Log log;
  for (int day = 0; day < days; ++day) {
    add_minutes(log, at(day, 12), 2, 10);
  }
  return log;
}

inline std::string spelled(std::int64_t minute) {
  return format_time(first_date * seconds_per_day + minute * seconds_per_minute);
}

inline std::string plain_rows(const Log& log, std::string_view person = "a") {
  std::string text;
  for (const auto& [minute, steps] : log) {
    text += fmt::format("{},{},{}\n", person, spelled(minute), steps);
  }
  return text;
}

inline std::string plain_table(const Log& log) {
  return "participant,time,steps\n" + plain_rows(log);
}

/// Reads files, given by name, as a folder.
inline Cohort cohort_of(const std::map<std::string, std::string>& files, Options data = {},
                        int threads = 1) {
  const InputFolder folder;
  for (const auto& [name, text] : files) {
    folder.write(name, text);
  }
  data.values.emplace("path", Texts{folder.path().string()});
  data.values.emplace("min_wear_hours", std::int64_t{1});
  Sources sources;
  return read_cohort(data, sources, threads);
}

/// The start of each hour of the first person's that a walk touches.
inline std::vector<std::int64_t> walk_hours(const Cohort& cohort) {
  std::vector<std::int64_t> hours;
  for (const WornDay& day : cohort.people.at(0).days) {
    for (int hour = 0; hour < hours_per_day; ++hour) {
      if (day.walks.test(hour)) {
        hours.push_back(at(day.date - first_date, hour));
      }
    }
  }
  return hours;
}

/// Bouts on both sides of each threshold, at any hour and often around midnight, and unworn days.
inline Log random_log(Random& random, int days) {
  Log log;
  for (int day = 0; day < days; ++day) {
    for (int bout = random.chance(0.15) ? 0 : 8; bout > 0; --bout) {
      const auto draw = [&](int count) { return static_cast<int>(random.below(count)); };
      const std::int64_t start = bout == 1 ? at(day, 23, 53 + draw(7)) : at(day, 0, draw(1'400));
      const int minutes = 3 + draw(5);
      add_minutes(log, start, minutes, 59 + draw(3));
    }
  }
  return log;
}

}  // namespace gridwalk::walking
