#pragma once

#include <fmt/format.h>

#include <future>
#include <thread>

#include "device/communicator.hpp"

namespace hotsoak {

/// Returns what `join` does, which calls ncclCommInitRank. Every rank calls this.
///
/// NCCL retries a wrong network interface for minutes, which would look like a hung GPU. Its
/// non-blocking mode would add a thread's hand-over to every timed call, so a thread of ours waits.
template <class Join>
auto meet_in_nccl(Communicator& team, std::string_view library, Join join) {
  // The leader must not give up on a follower that is still waiting here.
  const Seconds patience = team.broadcast_value(0, team.timeout());
  std::packaged_task joining(std::move(join));
  auto joined = joining.get_future();
  std::thread(std::move(joining)).detach();
  if (joined.wait_for(patience) == std::future_status::timeout)
    throw no_path(fmt::format(
        "{}'s members did not reach each other in {}; set NCCL_SOCKET_IFNAME to an interface that "
        "joins them",
        library, format_duration(patience)));
  return joined.get();
}

}  // namespace hotsoak
