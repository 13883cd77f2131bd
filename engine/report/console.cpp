#include "engine/report/console.hpp"

#include <algorithm>
#include <cstdio>

#include <fmt/format.h>
#include <unistd.h>

#include "engine/study/stopwatch.hpp"

namespace gridwalk {
namespace {

/// A log that cannot be written must not end a sweep, so the result is ignored.
void to_stderr(const std::string& text) {
  std::fputs(text.c_str(), stderr);
}

}  // namespace

void say(std::string_view message) {
  to_stderr(printable(message) + '\n');
}

std::string printable(std::string_view text) {
  std::string plain(text);
  std::ranges::replace_if(plain, [](unsigned char code) { return code < 32 || code == 127; }, ' ');
  return plain;
}

std::string format_duration(double seconds) {
  if (seconds < 0.9995e-3) {
    return fmt::format("{:.0f} µs", seconds * 1e6);
  }
  if (seconds < 0.9995) {
    return fmt::format("{:.3g} ms", seconds * 1e3);
  }
  if (seconds < 120) {
    return fmt::format("{:.3g} s", seconds);
  }
  return seconds < 7200 ? fmt::format("{:.3g} min", seconds / 60)
                        : fmt::format("{:.1f} h", seconds / 3600);
}

std::string format_bytes(double bytes) {
  return bytes < 0x1p30 ? fmt::format("{:.0f} MiB", std::max(1.0, bytes / 0x1p20))
                        : fmt::format("{:.1f} GiB", bytes / 0x1p30);
}

Progress::Progress()
    : on_terminal_(isatty(STDERR_FILENO) != 0), start_(steady_seconds()), last_shown_(start_) {}

Progress::~Progress() {
  if (has_bar_) {
    to_stderr("\r\033[K");
  }
}

void Progress::update(std::size_t done, std::size_t total, double share) {
  const double now = steady_seconds();
  const double elapsed = now - start_;
  // A log of a run of days stays short: its lines grow further apart.
  const double interval = on_terminal_ ? 0.2 : std::clamp(elapsed / 4, 10.0, 900.0);
  if (now - last_shown_ < interval) {
    return;
  }
  last_shown_ = now;
  std::string line = fmt::format("{} of {} tasks done", done, total);
  if (share > 0 && share < 1) {
    line += fmt::format(", about {} left", format_duration(elapsed * (1 - share) / share));
  }
  if (!on_terminal_) {
    say(line);
    return;
  }
  constexpr int width = 30;
  const std::string filled(static_cast<std::size_t>(std::min(share, 1.0) * width), '#');
  to_stderr(fmt::format("\r\033[K[{:<{}}] {}", filled, width, line));
  has_bar_ = true;
}

}  // namespace gridwalk
