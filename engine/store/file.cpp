#include "engine/store/file.hpp"

#include <cerrno>
#include <cstdio>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

namespace gridwalk {
namespace {

[[noreturn]] void fail_on(const char* action, const std::filesystem::path& path) {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(),
                          fmt::format("cannot {} {}", action, path.string()));
}

}  // namespace

File::File(std::filesystem::path path, int flags)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) {
    fail((flags & O_CREAT) != 0 ? "create" : "open");
  }
}

File::~File() {
  close(descriptor_);
}

void File::fail(const char* action) const {
  fail_on(action, path_);
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
    if (written < 0) {
      fail("write");
    }
    bytes.remove_prefix(written);
  }
}

void File::sync() {
  // EINVAL means that this file system has nothing to sync, as some say of folders.
  if (fsync(descriptor_) != 0 && errno != EINVAL) {
    fail("sync");
  }
}

std::size_t File::size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) {
    fail("examine");
  }
  return status.st_size;
}

std::string File::read_all() {
  std::string bytes(size(), '\0');
  std::size_t filled = 0;
  while (filled < bytes.size()) {
    const ssize_t got =
        TEMP_FAILURE_RETRY(read(descriptor_, bytes.data() + filled, bytes.size() - filled));
    if (got < 0) {
      fail("read");
    }
    if (got == 0) {
      bytes.resize(filled);
    }
    filled += got;
  }
  return bytes;
}

std::string read_whole_file(const std::filesystem::path& path) {
  return File(path, O_RDONLY).read_all();
}

void sync_folder(const std::filesystem::path& folder) {
  File(folder, O_RDONLY | O_DIRECTORY).sync();
}

void replace_file(const std::filesystem::path& finished, const std::filesystem::path& target) {
  File(finished, O_RDONLY).sync();
  if (std::rename(finished.c_str(), target.c_str()) != 0) {
    fail_on("replace", target);
  }
  sync_folder(std::filesystem::absolute(target).parent_path());
}

}  // namespace gridwalk
