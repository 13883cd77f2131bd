#pragma once

#include <vector>

#include "experiments/toolkit/input/table.hpp"
#include "experiments/toolkit/input/times.hpp"

namespace gridwalk {

inline constexpr Role start_role{"start", "start start_timestamp"};
inline constexpr Role end_role{"end", "end end_timestamp"};

/// Where StudentLife was recorded. Its files hold epoch times.
inline constexpr const char* studentlife_zone = "America/New_York";

struct TimeSpan {
  Moment start;
  Moment end;
};

/// The rows of a table of spans, such as StudentLife's phone locks, in the file's order. Rows that
/// lack either time are left out.
std::vector<TimeSpan> read_spans(const TextTable& table);

}  // namespace gridwalk
