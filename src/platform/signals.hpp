#pragma once

#include <csignal>
#include <optional>
#include <span>
#include <string>

#include "platform/descriptor.hpp"

namespace hotsoak {

/// While it lives, the signals are queued for reading instead of being acted on. Make it before
/// any thread, since threads inherit the mask.
class SignalQueue {
 public:
  explicit SignalQueue(std::span<const int> signals);
  SignalQueue(const SignalQueue&) = delete;
  SignalQueue& operator=(const SignalQueue&) = delete;
  SignalQueue(SignalQueue&&) = delete;
  SignalQueue& operator=(SignalQueue&&) = delete;
  ~SignalQueue();

  /// The next signal that has arrived, if any.
  std::optional<int> take();
  [[nodiscard]] int descriptor() const { return queue_.number(); }

 private:
  sigset_t previous_mask_{};
  Descriptor queue_;
};

/// The signals with which people and schedulers end a run.
std::span<const int> interrupt_signals();

/// A signal's name, such as `SIGTERM`.
std::string signal_name(int signal);

/// Makes a closed pipe or a file-size limit an error from `write` instead of a sudden death, and
/// lets children's exit statuses be collected whatever the parent process had arranged.
void normalise_signals();

/// Ends this process with SIGSEGV.
[[noreturn]] void crash_without_core();

}  // namespace hotsoak
