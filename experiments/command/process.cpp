#include "experiments/command/process.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <system_error>
#include <thread>
#include <utility>

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/study/passing_error.hpp"
#include "experiments/toolkit/input/files.hpp"
#include "kernels/core/stop.hpp"

namespace gridwalk::command {
namespace {

constexpr std::size_t most_output_bytes = std::size_t{256} << 20U;
constexpr std::size_t longest_last_line = std::size_t{64} << 10U;
constexpr std::size_t kept_of_stderr = 1000;
constexpr double seconds_to_await_stop = 2;

class Pipe {
 public:
  Pipe() {
    if (pipe2(ends_.data(), O_CLOEXEC) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
    }
  }
  ~Pipe() { std::ranges::for_each(ends_, close); }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;

  int reading_end() const { return ends_[0]; }
  int writing_end() const { return ends_[1]; }
  void stop_writing() { close(std::exchange(ends_[1], -1)); }

 private:
  std::array<int, 2> ends_{};
};

std::vector<char*> pointers_to(const Texts& texts) {
  std::vector<char*> pointers;
  for (const std::string& text : texts) {
    pointers.push_back(const_cast<char*>(text.c_str()));
  }
  pointers.push_back(nullptr);
  return pointers;
}

/// `streams` become stdin, stdout and stderr; -1 is /dev/null. Group 0 is a new one.
pid_t spawn(const Launch& launch, const std::array<int, 3>& streams, pid_t group) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (int stream = 0; stream < 3; ++stream) {
    if (streams.at(stream) < 0) {
      posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
    } else {
      posix_spawn_file_actions_adddup2(&files, streams.at(stream), stream);
    }
  }
  posix_spawn_file_actions_addclosefrom_np(&files, 3);
  posix_spawn_file_actions_addchdir_np(&files, launch.folder.c_str());

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  posix_spawnattr_setpgroup(&attributes, group);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

  pid_t process = 0;
  const int error =
      posix_spawnp(&process, launch.arguments.front().c_str(), &files, &attributes,
                   pointers_to(launch.arguments).data(), pointers_to(launch.environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(),
                            "cannot start " + launch.arguments.front());
  }
  return process;
}

/// A process group that cannot outlive this object or this process. Its leader waits on a pipe
/// that only we hold open, and kills the group when the pipe closes. No user's text reaches it.
class Group {
 public:
  Group()
      : leader_(spawn({{"/bin/sh", "-c", "trap '' HUP INT TERM; read line; kill -s KILL 0"}, "/"},
                      {lifeline_.reading_end(), -1, -1}, 0)) {}
  ~Group() {
    end();
    for (const pid_t child : {program_, leader_}) {
      if (child > 0) {
        TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
      }
    }
  }

  void start(const Launch& launch, int output, int errors) {
    program_ = spawn(launch, {-1, output, errors}, leader_);
  }

  /// The program's wait status, once it has ended.
  std::optional<int> reap(rusage& usage) {
    int status = 0;
    const pid_t ended = wait4(program_, &status, WNOHANG, &usage);
    if (ended < 0) {
      throw std::system_error(errno, std::generic_category(), "cannot wait for the program");
    }
    program_ = ended == 0 ? program_ : 0;
    return ended == 0 ? std::nullopt : std::optional(status);
  }

  /// Neither id can have passed to another process, as both are still ours to reap.
  void end() const {
    kill(-leader_, SIGKILL);
    if (program_ > 0) {
      kill(program_, SIGKILL);  // It may have left the group.
    }
  }

 private:
  Pipe lifeline_;
  pid_t leader_;
  pid_t program_ = 0;
};

/// The ends of a program's stdout and stderr.
class Output {
 public:
  Output(const Pipe& output, const Pipe& errors)
      : watched_{{{output.reading_end(), POLLIN, 0}, {errors.reading_end(), POLLIN, 0}}} {}

  /// Waits at most so long for more. False if there was none.
  bool read_some(int milliseconds) {
    // With both pipes closed, the program is about to end.
    const bool is_open = watched_[0].fd >= 0 || watched_[1].fd >= 0;
    const timespec patience{0, is_open ? milliseconds * 1'000'000L : 200'000L};
    if (ppoll(watched_.data(), watched_.size(), &patience, nullptr) <= 0) {
      return false;
    }
    for (std::size_t stream = 0; stream < watched_.size(); ++stream) {
      if (watched_.at(stream).revents != 0) {
        read_from(watched_.at(stream).fd, tails_.at(stream));
      }
    }
    if (total_ > most_output_bytes) {
      throw std::runtime_error("the program wrote over 256 MiB of output");
    }
    return true;
  }

  std::string last_line() const {
    std::string text = tails_[0];
    absl::StripTrailingAsciiWhitespace(&text);
    return text.substr(text.find_last_of("\r\n") + 1);
  }

  std::string end_of_stderr() const {
    std::string text =
        tails_[1].substr(std::max(tails_[1].size(), kept_of_stderr) - kept_of_stderr);
    absl::StripAsciiWhitespace(&text);
    const bool is_text = is_utf8(text);
    std::ranges::replace_if(
        text, [&](unsigned char byte) { return byte == 0 || (byte > 127 && !is_text); }, '?');
    return text;
  }

 private:
  void read_from(int& descriptor, std::string& tail) {
    std::array<char, longest_last_line> buffer;
    const ssize_t got = TEMP_FAILURE_RETRY(read(descriptor, buffer.data(), buffer.size()));
    if (got <= 0) {
      descriptor = -1;
      return;
    }
    total_ += got;
    tail.append(buffer.data(), got);
    tail.erase(0, std::max(tail.size(), longest_last_line) - longest_last_line);
  }

  std::array<pollfd, 2> watched_;
  std::array<std::string, 2> tails_;
  std::size_t total_ = 0;
};

double seconds_of(const timeval& time) {
  return time.tv_sec + 1e-6 * time.tv_usec;
}

/// Slurm signals every process of a job, so the program may end before this rank has heard. That is
/// no failure of its trial. A shell gives 128 and the signal's number as its status.
void throw_if_stopped_together(int status, const std::stop_token& stop) {
  const int number = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - 128;
  if (number != SIGINT && number != SIGTERM && number != SIGUSR1 && number != SIGUSR2) {
    return;
  }
  for (const double end = steady_seconds() + seconds_to_await_stop; steady_seconds() < end;) {
    throw_if_stopped(stop);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace

Finished run_process(const Launch& launch, const std::stop_token& stop) {
  Pipe output_pipe;
  Pipe error_pipe;
  Group group;
  const double start = steady_seconds();
  group.start(launch, output_pipe.writing_end(), error_pipe.writing_end());
  output_pipe.stop_writing();
  error_pipe.stop_writing();

  Output output(output_pipe, error_pipe);
  rusage usage{};
  std::optional<int> status;
  while (!(status = group.reap(usage))) {
    if (stop.stop_requested() && !output.end_of_stderr().empty()) {
      throw std::runtime_error(output.end_of_stderr());
    }
    throw_if_stopped(stop);
    output.read_some(20);
  }
  const Timing time{steady_seconds() - start,
                    seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime)};
  group.end();
  while (output.read_some(0)) {
  }
  if (*status != 0) {
    throw_if_stopped_together(*status, stop);
    const std::string ending = WIFEXITED(*status)
                                   ? fmt::format("exited with status {}", WEXITSTATUS(*status))
                                   : fmt::format("was ended by signal {}", WTERMSIG(*status));
    const std::string errors = output.end_of_stderr();
    throw PassingError("the program " + ending + (errors.empty() ? "" : ": " + errors));
  }
  return {.last_line = output.last_line(), .errors = output.end_of_stderr(), .time = time};
}

}  // namespace gridwalk::command
