#include "platform/timed_receive.hpp"

#include <array>

namespace hotsoak {

std::optional<message::Message> receive_within(Channel& channel, AwakeClock& clock, Seconds timeout,
                                               Deadline deadline) {
  for (;;) {
    clock.tick();
    if (auto heard = channel.try_receive()) return heard;
    if (channel.closed() || clock.now() >= timeout || deadline.for_work().has_passed())
      return std::nullopt;
    wait_for_input(std::array{channel.descriptor()}, AwakeClock::period);
  }
}

}  // namespace hotsoak
