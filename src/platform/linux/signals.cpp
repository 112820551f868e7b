#include "platform/signals.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace hotsoak {

SignalQueue::SignalQueue(std::span<const int> signals) {
  sigset_t mask;
  sigemptyset(&mask);
  for (const int signal : signals) {
    // Blocking would undo `nohup`, which works by having SIGHUP ignored.
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (signal != SIGHUP || action.sa_handler != SIG_IGN) sigaddset(&mask, signal);
  }
  queue_ = Descriptor(signalfd(-1, &mask, SFD_NONBLOCK | SFD_CLOEXEC));
  if (queue_.number() < 0) throw_errno("cannot watch for signals");
  pthread_sigmask(SIG_BLOCK, &mask, &previous_mask_);
}

SignalQueue::~SignalQueue() {
  while (take()) {
  }
  pthread_sigmask(SIG_SETMASK, &previous_mask_, nullptr);
}

std::optional<int> SignalQueue::take() {
  signalfd_siginfo received{};
  if (read(queue_.number(), &received, sizeof received) <= 0) return std::nullopt;
  return static_cast<int>(received.ssi_signo);
}

std::span<const int> interrupt_signals() {
  static constexpr std::array signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGXCPU};
  return signals;
}

std::string signal_name(int signal) {
  constexpr std::array<std::pair<int, const char*>, 13> names{{{SIGINT, "SIGINT"},
                                                               {SIGTERM, "SIGTERM"},
                                                               {SIGHUP, "SIGHUP"},
                                                               {SIGQUIT, "SIGQUIT"},
                                                               {SIGUSR1, "SIGUSR1"},
                                                               {SIGUSR2, "SIGUSR2"},
                                                               {SIGXCPU, "SIGXCPU"},
                                                               {SIGKILL, "SIGKILL"},
                                                               {SIGSEGV, "SIGSEGV"},
                                                               {SIGBUS, "SIGBUS"},
                                                               {SIGILL, "SIGILL"},
                                                               {SIGFPE, "SIGFPE"},
                                                               {SIGABRT, "SIGABRT"}}};
  for (const auto& [number, name] : names) {
    if (number == signal) return name;
  }
  return fmt::format("signal {}", signal);
}

void normalise_signals() {
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
}

void crash_without_core() {
  prctl(PR_SET_DUMPABLE, 0);
  static_cast<void>(std::raise(SIGSEGV));
  std::abort();
}

}  // namespace hotsoak
