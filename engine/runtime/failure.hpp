#pragma once

#include <stdexcept>
#include <string>

namespace gridwalk {

enum class ExitStatus { done = 0, failed = 1, bad_input = 2, stopped = 75 };

/// Why the program ends early. Under MPI, every rank throws the same one.
class Failure : public std::runtime_error {
 public:
  Failure(ExitStatus status, const std::string& message)
      : std::runtime_error(message), status_(status) {}

  ExitStatus status() const { return status_; }

 private:
  ExitStatus status_;
};

/// The exception that is being handled, as a Failure.
Failure current_failure();

}  // namespace gridwalk
