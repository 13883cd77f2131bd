#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include <hdf5.h>

namespace gridwalk::hdf5 {

/// A failed HDF5 call, with the innermost cause on the library's error stack.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] void throw_last_error();

/// Passes on the result of an HDF5 call, all of which fail with a negative one.
template <class Result>
Result check(Result result) {
  if (result < 0) {
    throw_last_error();
  }
  return result;
}

/// Owns an identifier of any kind.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(check(id)) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  ~Handle() {
    if (id_ >= 0) {
      H5Idec_ref(id_);
    }
  }

  operator hid_t() const { return id_; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_;
};

/// File access with no locks, which many cluster file systems lack. Call it before all else: it
/// also keeps the library from printing errors.
Handle file_access();

/// UTF-8 text of this many bytes, or of any length with H5T_VARIABLE.
Handle text_type(std::size_t bytes);

}  // namespace gridwalk::hdf5
