#pragma once

#include <span>
#include <string>
#include <vector>

#include "experiments/bedtime/person.hpp"
#include "experiments/toolkit/input/table.hpp"

namespace gridwalk::bedtime {

inline constexpr Role bedtime_role{
    "bedtime", "bedtime true_bedtime bed sleep_onset sleep_start went_to_bed fell_asleep asleep"};
inline constexpr Role wake_role{
    "wake_time", "wake_time true_wake_time wake wake_up wake_up_time sleep_end woke_up got_up"};
inline constexpr Role duration_role{
    "duration",
    "duration_minutes sleep_minutes minutes_asleep duration_hours sleep_hours hours_slept "
    "sleep_duration duration"};

/// The day by which a diary dates a night: before it, after it, or on which its bedtime falls.
enum class DiaryDate { evening, morning, bedtime };

struct DiaryRequest {
  std::vector<InputFile> files;
  Schedule schedule;
  DiaryDate dated_by = DiaryDate::evening;
  int threads = 1;
};

/// Writes the diaries into the days of the people, who are sorted by name. Gives a note on what was
/// read, and throws InputError if no night of the diaries has a log, or they seem dated otherwise.
std::string read_diaries(const DiaryRequest& request, const DataOptions& options, Sources& sources,
                         std::span<Person> people);

}  // namespace gridwalk::bedtime
