#pragma once

#include <chrono>

namespace gridwalk {

/// For moments that other processes read. Durations come from `steady_seconds`.
inline double seconds_since_1970() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace gridwalk
