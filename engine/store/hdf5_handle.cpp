#include "engine/store/hdf5_handle.hpp"

#include <string_view>

namespace gridwalk::hdf5 {

void throw_last_error() {
  std::string cause = "HDF5 gave no cause";
  const auto keep_innermost = [](unsigned depth, const H5E_error2_t* error, void* kept) {
    if (depth == 0 && error->desc != nullptr) {
      *static_cast<std::string*>(kept) = error->desc;
    }
    return herr_t{0};
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
  // A failed system call is described over several lines, with the cause in quotes among them.
  constexpr std::string_view lead = "error message = '";
  if (const std::size_t at = cause.find(lead); at != std::string::npos) {
    cause.erase(0, at + lead.size());
    cause = cause.substr(0, cause.find('\''));
  }
  throw Error(cause);
}

Handle file_access() {
  // The library's clean-up at exit crashes on a file whose closing failed, as on a full disk.
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_file_locking(access, false, true));
  return access;
}

Handle text_type(std::size_t bytes) {
  Handle type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, bytes));
  check(H5Tset_cset(type, H5T_CSET_UTF8));
  if (bytes != H5T_VARIABLE) {
    check(H5Tset_strpad(type, H5T_STR_NULLPAD));
  }
  return type;
}

}  // namespace gridwalk::hdf5
