#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/units.hpp"
#include "platform/signals.hpp"

namespace hotsoak {

/// Notices when this process was kept from running. A stop ends with SIGCONT, but a frozen control
/// group or a paused virtual machine gives no sign, so a thread watches for gaps in its own time.
/// Make it before any other thread.
class Suspensions {
 public:
  Suspensions();

  /// Whether the process has been suspended since the last call.
  bool take();
  /// Counts a long wait for another process, which was itself suspended, as a suspension.
  void note_wait(Seconds length);

 private:
  void watch(const std::stop_token& stop);
  /// The caller must hold `guard_`.
  void note_awake();

  SignalQueue resumptions_;
  std::mutex guard_;
  std::condition_variable_any wake_;
  Stopwatch since_awake_;
  bool had_gap_ = false;
  std::jthread watcher_;
};

}  // namespace hotsoak
