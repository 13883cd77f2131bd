#include "engine/runtime/signals.hpp"

#include <cerrno>
#include <csignal>

#include <semaphore.h>
#include <unistd.h>

#include "engine/runtime/allocation.hpp"

namespace gridwalk {
namespace {

/// A handler may post a semaphore, but not request a stop; a thread does that for it.
sem_t signalled;

void on_signal(int /*number*/) {
  const int interrupted_errno = errno;
  sem_post(&signalled);
  errno = interrupted_errno;
}

}  // namespace

StopSignals::StopSignals() {
  sem_init(&signalled, 0, 0);
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM, SIGUSR1, SIGUSR2}) {
    sigaction(number, &action, nullptr);
  }
  // A closed log or a limit on file size should fail one write, not end the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  listener_ = std::jthread([this, deadline = job_deadline()] {
    const timespec until{.tv_sec = deadline.value_or(0)};
    TEMP_FAILURE_RETRY(deadline ? sem_timedwait(&signalled, &until) : sem_wait(&signalled));
    source_.request_stop();
  });
}

StopSignals::~StopSignals() {
  sem_post(&signalled);
}

}  // namespace gridwalk
