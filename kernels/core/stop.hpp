#pragma once

#include <exception>
#include <stop_token>

namespace gridwalk {

/// Unwinds work that was asked to stop. It is no failure: the work is redone on resuming.
class Stopped : public std::exception {
 public:
  const char* what() const noexcept override { return "stopped on request"; }
};

inline void throw_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) {
    throw Stopped();
  }
}

}  // namespace gridwalk
