#pragma once

#include <mutex>

#include "run/worker/supervisor_connection.hpp"

namespace hotsoak {

/// Tells the supervisor what the worker is doing. It sends a heartbeat only when work advances,
/// because a timer would keep sending them during a hang.
class HeartbeatSender {
 public:
  explicit HeartbeatSender(const SupervisorConnection& supervisor) : supervisor_(&supervisor) {}

  /// Starts a step. It may be silent for `allowance` longer than the case's timeout.
  void begin(std::string step, Seconds allowance = {}, bool is_set_up = false);
  /// Starts a step that waits for other nodes, so that silence is not this node's fault.
  void wait_for_others(std::string step);
  /// Reports progress. Any thread may call this, as often as it likes.
  void beat();
  /// The same, with a progress text for people.
  void beat(std::string status);

 private:
  const SupervisorConnection* supervisor_;
  std::mutex guard_;
  message::Heartbeat current_;
  Stopwatch since_sent_;
};

}  // namespace hotsoak
