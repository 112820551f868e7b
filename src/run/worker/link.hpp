#pragma once

#include <functional>
#include <mutex>

#include "model/messages.hpp"

namespace hotsoak {

/// A worker's line to its supervisor.
struct Link {
  std::function<void(const message::Message&)> send;
  /// Says that the case is ready, and returns when every device's is.
  std::function<void()> start_together;
  /// Whether the process has been stopped and continued since the last call.
  std::function<bool()> was_suspended;
  /// Whether the supervisor has ended the case early.
  std::function<bool()> told_to_finish = [] { return false; };
};

/// Tells the supervisor what the worker is doing. It beats only when work advances: a timer would
/// go on beating through a hang.
class Pulse {
 public:
  explicit Pulse(const Link& link) : link_(&link) {}

  /// `allowance` is the silence that the size of the step explains.
  void begin(std::string step, Seconds allowance = {});
  /// For a step whose silence would be the doing of other nodes.
  void wait_for_others(std::string step);
  /// The step has advanced. Any thread may call this, as often as it likes.
  void beat();
  /// The same, with how the work stands.
  void beat(std::string status);

 private:
  const Link* link_;
  std::mutex guard_;
  message::Heartbeat current_;
  Stopwatch since_sent_;
};

}  // namespace hotsoak
