#pragma once

#include <stdexcept>

namespace gridwalk {

/// A task's failure whose cause may lie outside the run, such as a module that a user's program
/// lacks. Unless results steer the search, the next start tries the task again.
class PassingError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace gridwalk
