#pragma once

#include <optional>

#include "base/awake_clock.hpp"
#include "platform/channel.hpp"
#include "platform/deadline.hpp"

namespace hotsoak {

/// Waits for a message. Returns nothing if the channel closes, `clock` reaches `timeout`, or work
/// must stop for `deadline`. A message that has already arrived is returned however late it is.
/// Waits that share a clock share their timeout.
std::optional<message::Message> receive_within(Channel& channel, AwakeClock& clock, Seconds timeout,
                                               Deadline deadline = {});

}  // namespace hotsoak
