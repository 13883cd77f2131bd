#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "experiments/bedtime/detect.hpp"
#include "experiments/bedtime/events.hpp"
#include "kernels/cluster/hamming.hpp"

namespace gridwalk::bedtime {

/// BES's inputs (Chen et al.): for each of these states, the minutes of its longest stretch in
/// the night. One that the log does not record has none.
inline constexpr std::array<std::string_view, 6> bes_inputs{"dark",     "locked", "off",
                                                            "charging", "still",  "silent"};

/// A day's screen sequence: bit b is set if the screen was off b + 1 minutes before the prediction.
inline constexpr std::size_t screen_words = (minutes_per_day + 63) / 64;

/// A day that has data, and the night in it.
struct Day {
  std::int32_t date = 0;
  DayFrame frame;
  /// By the default detector.
  Night night;
  Sleep diary;
  /// How many nights of the person's history were known when this one is predicted.
  std::uint32_t known_nights = 0;
  std::array<std::int16_t, bes_inputs.size()> stretches{};
};

struct Person {
  std::string name;
  Detector detector;
  std::vector<Day> days;
  /// `screen_words` for each day.
  std::vector<std::uint64_t> screens;
  /// The nights that were kept, in the order in which they became known, and their days' screens.
  std::vector<Sleep> history;
  BitRows history_screens;

  Sleep detected(const Day& day) const { return detector.times_of(day.frame, day.night); }
};

Person make_person(std::string name, const Sequences& sequences, const Schedule& schedule,
                   const DetectorSetting& setting);

}  // namespace gridwalk::bedtime
