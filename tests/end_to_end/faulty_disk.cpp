/// A library to preload, which makes the files below $FAULTY_FOLDER misbehave.
///
/// It counts their writes, syncs and renames, and logs each to $FAULTY_LOG. Number $FAULTY_AT fails
/// with EIO or, if $FAULTY_POWER_CUT is set, ends the process. File locks never work.

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace {

std::string variable(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? text : "";
}

std::string path_of(int descriptor) {
  std::array<char, 4096> path{};
  const std::string link = "/proc/self/fd/" + std::to_string(descriptor);
  return readlink(link.c_str(), path.data(), path.size() - 1) > 0 ? path.data() : "";
}

bool fails(const char* action, const std::string& path, const std::string& detail = "") {
  static std::atomic<long> count = 0;
  if (!path.starts_with(variable("FAULTY_FOLDER"))) {
    return false;
  }
  if (std::to_string(++count) == variable("FAULTY_AT")) {
    if (!variable("FAULTY_POWER_CUT").empty()) {
      _exit(137);
    }
    errno = EIO;
    return true;
  }
  const std::string line = std::string(action) + '\t' + path + '\t' + detail + '\n';
  const int log = open(variable("FAULTY_LOG").c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
  syscall(SYS_write, log, line.data(), line.size());
  close(log);
  return false;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names.
extern "C" {

ssize_t write(int descriptor, const void* bytes, std::size_t size) {
  return fails("write", path_of(descriptor)) ? -1 : syscall(SYS_write, descriptor, bytes, size);
}

ssize_t pwrite(int descriptor, const void* bytes, std::size_t size, off_t offset) {
  return fails("write", path_of(descriptor))
             ? -1
             : syscall(SYS_pwrite64, descriptor, bytes, size, offset);
}

ssize_t pwrite64(int descriptor, const void* bytes, std::size_t size, off64_t offset) {
  return pwrite(descriptor, bytes, size, offset);
}

/// It syncs nothing: the test makes the power cut itself, from the sizes in the log.
int fsync(int descriptor) {
  struct stat status{};
  fstat(descriptor, &status);
  return fails("sync", path_of(descriptor), std::to_string(status.st_size)) ? -1 : 0;
}

int rename(const char* from, const char* to) noexcept {
  return fails("rename", from, to) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

// The system gives a struct this name too.
#pragma GCC diagnostic ignored "-Wshadow"
int flock(int /*descriptor*/, int /*operation*/) {
  errno = ENOLCK;
  return -1;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
