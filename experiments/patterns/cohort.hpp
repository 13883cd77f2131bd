#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/study/setting.hpp"
#include "engine/study/sources.hpp"

namespace gridwalk::patterns {

inline constexpr float most_steps = 30'000;
inline constexpr int least_recorded_days = 7;

/// Days are counted from 1970-01-01, on the participant's own calendar.
struct Day {
  std::int32_t day;
  float steps;  ///< capped; 0 on a day that is unrecorded but has an activity or active minutes
  float active_minutes;

  bool is_recorded() const { return steps > 0; }
};

struct Activity {
  std::int32_t day;
  std::uint32_t type;
};

struct Person {
  std::string name;
  /// As written: a number or a band. Like the gender, it is empty if unknown.
  std::string age;
  std::string gender;
  /// Both in order of time.
  std::vector<Day> days;
  std::vector<Activity> activities;
};

/// The people with enough recorded days, in order of their names.
struct Cohort {
  std::vector<Person> people;
  Texts activity_types;
  bool has_active_minutes = false;
  Texts notes;
};

Cohort read_cohort(const Options& data, Sources& sources, int threads);

}  // namespace gridwalk::patterns
