#include "engine/runtime/crashes.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <fstream>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

namespace gridwalk {
namespace {

constexpr std::size_t crashes_allowed = 3;
constexpr std::array fatal_signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

struct CrashNote {
  std::uint64_t trial_key = 0;
  std::int32_t fold = 0;
  std::int32_t signal = 0;
};

std::filesystem::path notes_in(const std::filesystem::path& folder) {
  return folder / "crashes";
}

// All that the handler needs is made ready here, since it may not allocate.
std::string crash_file;
std::array<struct sigaction, NSIG> earlier_actions;
std::atomic_flag has_crashed;
thread_local CrashNote culprit;
thread_local bool has_culprit = false;

void on_crash(int number, siginfo_t* cause, void* /*context*/) {
  const bool was_sent = cause->si_code <= 0 && cause->si_pid != getpid();
  // The threads of one task may all fault at once, and that is one crash.
  if (has_culprit && !was_sent) {
    if (has_crashed.test_and_set()) {
      sleep(10);
    } else {
      culprit.signal = number;
      const int file = open(crash_file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
      [[maybe_unused]] const ssize_t written = write(file, &culprit, sizeof culprit);
      close(file);
    }
  }
  sigaction(number, &earlier_actions[number], nullptr);
  // A fault comes again by itself, with its address for the earlier handler's report.
  if (cause->si_code <= 0) {
    raise(number);
  }
}

/// The handler needs a stack of its own, in case the crash is an overflow of the thread's.
class HandlerStack {
 public:
  HandlerStack() {
    const stack_t stack{.ss_sp = bytes_.data(), .ss_size = bytes_.size()};
    sigaltstack(&stack, &earlier_);
  }
  ~HandlerStack() { sigaltstack(&earlier_, nullptr); }
  HandlerStack(const HandlerStack&) = delete;
  HandlerStack& operator=(const HandlerStack&) = delete;

 private:
  std::vector<char> bytes_ = std::vector<char>(std::size_t{1} << 17U);
  stack_t earlier_{};
};

void set_culprit(int threads, const Task* task) {
  const auto set = [&] {
    thread_local const HandlerStack stack;
    has_culprit = task != nullptr;
    culprit = has_culprit ? CrashNote{task->trial.key, task->fold} : CrashNote();
  };
  if (threads == 1) {
    set();
    return;
  }
  // OpenMP keeps these threads for the later regions of the same size.
#pragma omp parallel num_threads(threads)
  set();
}

}  // namespace

CrashHandler::CrashHandler(const std::filesystem::path& folder) {
  crash_file = notes_in(folder);
  struct sigaction action{};
  action.sa_sigaction = on_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int number : fatal_signals) {
    sigaction(number, &action, &earlier_actions[number]);
  }
}

CrashHandler::~CrashHandler() {
  for (const int number : fatal_signals) {
    sigaction(number, &earlier_actions[number], nullptr);
  }
}

Blame::Blame(const Task& task) : threads_(task.threads) {
  set_culprit(threads_, &task);
}

Blame::~Blame() {
  set_culprit(threads_, nullptr);
}

Crashes::Crashes(const std::filesystem::path& folder) {
  std::ifstream file(notes_in(folder), std::ios::binary);
  for (CrashNote note; file.read(reinterpret_cast<char*>(&note), sizeof note); ++count_) {
    signals_[{note.trial_key, note.fold}].push_back(note.signal);
  }
}

std::string Crashes::verdict(std::uint64_t trial_key, int fold) const {
  const auto found = signals_.find({trial_key, fold});
  if (found == signals_.end() || found->second.size() < crashes_allowed) {
    return "";
  }
  return fmt::format("crashed its rank {} times ({})", found->second.size(),
                     strsignal(found->second.back()));
}

}  // namespace gridwalk
