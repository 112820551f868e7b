#include "run/worker/heartbeat_sender.hpp"

namespace hotsoak {

void HeartbeatSender::begin(std::string step, Seconds allowance, bool is_set_up) {
  const std::scoped_lock lock(guard_);
  current_ = {.step = std::move(step), .allowance = allowance, .is_set_up = is_set_up};
  supervisor_->send(current_);
  since_sent_.restart();
}

void HeartbeatSender::wait_for_others(std::string step) {
  const std::scoped_lock lock(guard_);
  current_ = {.step = std::move(step), .waits_for_others = true};
  supervisor_->send(current_);
}

void HeartbeatSender::beat(std::string status) {
  {
    const std::scoped_lock lock(guard_);
    current_.status = std::move(status);
  }
  beat();
}

void HeartbeatSender::beat() {
  // Waking the supervisor takes a core from a CPU case, so heartbeats are rate-limited.
  constexpr Seconds shortest_gap{0.1};
  const std::scoped_lock lock(guard_);
  if (since_sent_.elapsed() < shortest_gap) return;
  supervisor_->send(current_);
  since_sent_.restart();
}

}  // namespace hotsoak
