#include "engine/store/journal.hpp"

#include <algorithm>
#include <cerrno>
#include <condition_variable>
#include <csignal>
#include <set>
#include <sstream>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "engine/store/frames.hpp"
#include "engine/study/error.hpp"
#include "engine/study/host.hpp"

namespace gridwalk {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view extension = ".segment";
/// An owner that misses this many heartbeats is taken for dead.
constexpr double beats_of_patience = 3.5;

struct Owner {
  pid_t pid = 0;
  std::string host;
  bool has_left = false;

  /// Signal 0 sends nothing; it only asks whether the process exists.
  bool is_dead_here() const { return host == host_name() && kill(pid, 0) != 0 && errno == ESRCH; }
};

Owner owner_of(std::string_view segment) {
  Owner owner;
  read_frames(segment, [&](FrameKind kind, std::string_view payload) {
    if (kind == FrameKind::owner) {
      std::istringstream(std::string(payload)) >> owner.pid >> owner.host;
    }
    owner.has_left = kind == FrameKind::closed;
  });
  return owner;
}

[[noreturn]] void refuse(const fs::path& folder, std::string_view who) {
  throw InputError(fmt::format("{} is in use by {}; wait for it, or choose another --out",
                               (folder.parent_path() / folder.stem()).string(), who));
}

void require_owner_gone(const fs::path& segment, std::chrono::milliseconds heartbeat) {
  const std::string bytes = read_whole_file(segment);
  const Owner owner = owner_of(bytes);
  const auto deadline = std::chrono::steady_clock::now() + beats_of_patience * heartbeat;
  while (!owner.has_left && !owner.is_dead_here() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(heartbeat / 20);
    if (!fs::exists(segment)) {
      return;
    }
    // Opening anew makes a network file system fetch the true size.
    if (File(segment, O_RDONLY).size() > bytes.size()) {
      refuse(segment.parent_path(), fmt::format("process {} on {}", owner.pid, owner.host));
    }
  }
}

std::string framed(FrameKind kind, std::string_view payload = {}) {
  std::string bytes;
  append_frame(bytes, kind, payload);
  return bytes;
}

}  // namespace

fs::path journal_folder(const fs::path& result) {
  return fs::path(result) += ".journal";
}

std::vector<fs::path> journal_segments(const fs::path& folder) {
  std::vector<fs::path> segments;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    const std::string stem = entry.path().stem();
    if (entry.path().extension() == extension && stem.size() == 6 &&
        stem.find_first_not_of("0123456789") == std::string::npos) {
      segments.push_back(entry.path());
    }
  }
  std::ranges::sort(segments);
  return segments;
}

bool seems_alive(const fs::path& segment, std::string_view frames) {
  // Long enough for a network file system's cache, and for clocks that differ a little.
  constexpr std::chrono::seconds longest_silence(90);
  std::error_code gone;
  const auto written = fs::last_write_time(segment, gone);
  const Owner owner = owner_of(frames);
  return !gone && !owner.has_left && !owner.is_dead_here() &&
         fs::file_time_type::clock::now() - written < longest_silence;
}

Journal::Journal(fs::path folder, std::chrono::milliseconds heartbeat)
    : folder_(std::move(folder)), heartbeat_(heartbeat) {
  try {
    claim();
  } catch (const std::system_error& error) {
    if (file_) {
      remove_segment();
    }
    if (error.code() == std::errc::file_exists && fs::is_directory(folder_)) {
      refuse(folder_, "a job that started at the same moment");
    }
    throw InputError(fmt::format("cannot write {}: {}", folder_.string(), error.code().message()));
  }
  heart_ = std::jthread([this](const std::stop_token& stop) { beat(stop); });
}

void Journal::claim() {
  fs::create_directory(folder_);
  const std::vector<fs::path> earlier = journal_segments(folder_);
  int number = 1;
  if (!earlier.empty()) {
    require_owner_gone(earlier.back(), heartbeat_);
    number += std::stoi(earlier.back().stem());
    // An owner that finished meanwhile took the folder with it.
    fs::create_directory(folder_);
  }
  segment_ = folder_ / fmt::format("{:06}{}", number, extension);
  file_.emplace(segment_, O_WRONLY | O_CREAT | O_EXCL | O_APPEND);
  file_->write(framed(FrameKind::owner, fmt::format("{} {}", getpid(), host_name())));
  sync_folder(folder_);
  sync_folder(fs::absolute(folder_).parent_path());
}

void Journal::remove_segment() {
  // An open file that is removed would linger on NFS, and keep the folder.
  file_.reset();
  std::error_code ignored;
  fs::remove(segment_, ignored);
  fs::remove(folder_, ignored);
}

Journal::~Journal() {
  heart_ = {};
  if (!has_records_) {
    remove_segment();
    return;
  }
  try {
    file_->write(unwritten_ + framed(FrameKind::closed));
    file_->sync();
  } catch (const std::system_error&) {
    // Without its last frame the segment reads as that of a killed run, which is safe.
    return;
  }
}

void Journal::beat(const std::stop_token& stop) {
  std::condition_variable_any never;
  std::unique_lock lock(mutex_);
  try {
    while (!never.wait_for(lock, stop, heartbeat_, [&] { return stop.stop_requested(); })) {
      file_->write(framed(FrameKind::heartbeat));
      // A slow sync must not hold up the coordinator's writes.
      lock.unlock();
      file_->sync();
      check_ownership();
      lock.lock();
    }
  } catch (const std::exception&) {
    if (!lock.owns_lock()) {
      lock.lock();
    }
    failure_ = std::current_exception();
  }
}

void Journal::append(std::string_view record) {
  append_frame(unwritten_, FrameKind::record, record);
  has_records_ = true;
}

void Journal::flush() {
  const std::scoped_lock lock(mutex_);
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  file_->write(unwritten_);
  unwritten_.clear();
}

void Journal::check_ownership() const {
  const std::vector<fs::path> segments = journal_segments(folder_);
  if (segments.empty() || segments.back() != segment_) {
    throw std::runtime_error(
        fmt::format("{} was taken over by another job, or removed", folder_.string()));
  }
}

void Journal::discard() {
  heart_ = {};
  // The oldest go first, so that no withdrawn trial outlives its withdrawal.
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(folder_), {})) {
    if (file.extension() != extension || file < segment_) {
      std::error_code not_ours;
      fs::remove(file, not_ours);
    }
  }
  // The destructor removes a segment with no records.
  has_records_ = false;
}

}  // namespace gridwalk
