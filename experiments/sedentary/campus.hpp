#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "experiments/sedentary/apps.hpp"
#include "experiments/sedentary/person.hpp"
#include "kernels/core/random.hpp"

namespace gridwalk::sedentary {

/// The simulation moves in ticks, and the phone samples during the first minute of each.
inline constexpr Minute tick_minutes = 4;
inline constexpr int ticks_per_day = minutes_per_day / tick_minutes;

struct Building {
  std::string name;
  double latitude = 0;
  double longitude = 0;
  std::string kind;
};

struct Course {
  std::string name;
  std::size_t building = 0;
  /// From 0 for Monday.
  std::vector<int> weekdays;
  Minute begin = 0;
  Minute end = 0;
};

/// A made-up campus, as varied as StudentLife's: 101 buildings, 49 courses and 698 apps.
struct Campus {
  std::vector<Building> buildings;
  std::vector<Course> courses;
  /// The likeliest first.
  std::vector<App> apps;
};

enum class Doing { sleep, rest, study, lesson, meal, sport, party, travel };

struct Tick {
  Doing doing = Doing::sleep;
  std::size_t building = 0;
  /// The share of the tick that is spent on the move.
  double moving = 0;
  /// Music starts some minutes before a walk.
  bool music = false;
};

struct Student {
  std::vector<std::size_t> courses;
  std::vector<std::size_t> apps;
  /// From midnight of the first day.
  std::vector<Tick> ticks;
};

/// Students come in five groups of like people: the first three are of one, the next three of
/// another, and so on round.
constexpr std::size_t group_of_student(std::size_t number) {
  return number / 3 % 5;
}

Campus invent_campus(Random random);
/// Students of one group stroll at the same three hours of most days.
Student invent_student(const Campus& campus, std::size_t group, int first_weekday, int days,
                       Random random);

/// In [0, count), where the chance of k falls about as 1 / (k + 1).
std::size_t draw_by_rank(std::size_t count, Random& random);

}  // namespace gridwalk::sedentary
