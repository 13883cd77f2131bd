#pragma once

#include <map>
#include <string>
#include <vector>

#include "experiments/bedtime/events.hpp"
#include "experiments/toolkit/input/table.hpp"

namespace gridwalk::bedtime {

inline constexpr Role event_role{"event", "event event_code event_type code"};
inline constexpr Role screen_role{"screen", "screen_status"};
inline constexpr Role battery_role{"battery", "battery_status"};

/// The events of all three forms of input, by participant.
struct Logs {
  /// In the pieces in which they were read.
  std::map<std::string, std::vector<Events>> pieces;
  Irregularities irregularities;
  /// Epoch times of an AWARE table were read as UTC, for want of a zone.
  bool presumed_utc = false;
  Texts notes;
};

/// Whether StudentLife's phone locks are among the files.
bool is_studentlife(const std::vector<InputFile>& files);

Logs read_logs(std::vector<InputFile> files, const DataOptions& options, Sources& sources,
               int threads);

/// The participant in a file's name once its `kind`, such as "screen", is taken out, so that one
/// person's files join. Where nothing else is left, it is the folder's name.
std::string owner_of_file(const TextTable& table, std::string_view kind);

}  // namespace gridwalk::bedtime
