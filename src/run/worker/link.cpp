#include "run/worker/link.hpp"

namespace hotsoak {

void Pulse::begin(std::string step, Seconds allowance) {
  const std::scoped_lock lock(guard_);
  current_ = {.step = std::move(step), .allowance = allowance};
  link_->send(current_);
  since_sent_.restart();
}

void Pulse::wait_for_others(std::string step) {
  const std::scoped_lock lock(guard_);
  current_ = {.step = std::move(step), .waits_for_others = true};
  link_->send(current_);
}

void Pulse::beat(std::string status) {
  {
    const std::scoped_lock lock(guard_);
    current_.status = std::move(status);
  }
  beat();
}

void Pulse::beat() {
  // Waking the supervisor takes a core from a CPU case, so it is done seldom.
  constexpr Seconds shortest_gap{0.1};
  const std::scoped_lock lock(guard_);
  if (since_sent_.elapsed() < shortest_gap) return;
  link_->send(current_);
  since_sent_.restart();
}

}  // namespace hotsoak
