#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace gridwalk {

/// Prints a line to stderr, which carries all that is not a result.
void say(std::string_view message);

/// Control characters become spaces, so that text from a data file cannot steer a terminal.
std::string printable(std::string_view text);

/// Such as "420 ms", "3.5 min" or "12 h".
std::string format_duration(double seconds);
std::string format_bytes(double bytes);

/// A bar with the time left on a terminal, and a line now and then in a log.
class Progress {
 public:
  Progress();
  ~Progress();

  /// `share` is of this start's work, by cost.
  void update(std::size_t done, std::size_t total, double share);

 private:
  bool on_terminal_;
  bool has_bar_ = false;
  double start_;
  double last_shown_;
};

}  // namespace gridwalk
