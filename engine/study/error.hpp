#pragma once

#include <stdexcept>

namespace gridwalk {

/// Bad usage or input, which the user can put right. The message names the file, the place and
/// the cause. The program exits with status 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace gridwalk
