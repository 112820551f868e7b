#pragma once

#include <thread>

#include "device/world.hpp"
#include "platform/channel.hpp"
#include "run/worker/link.hpp"

/// The two ends of one case of `--pairs`. NVSHMEM joins a process to one peer for life, so a GPU's
/// end is a process of its own, whose messages its rank carries. A CPU's needs MPI, and is the
/// rank.
namespace hotsoak {

/// How long another process has said nothing, leaving out time spent suspended.
class Silence {
 public:
  void hear(message::Heartbeat doing);
  /// Beyond what its last heartbeat allowed. Call it several times a second.
  bool outlasts(Seconds patience);
  /// `was silent for 1m while sampling`.
  [[nodiscard]] std::string text() const;

 private:
  message::Heartbeat doing_{.step = "starting"};
  Seconds length_{};
  Stopwatch lap_;
};

/// Passes heartbeats on to other ranks, but only as many as their deadlines need.
class BeatRelay {
 public:
  BeatRelay(Seconds timeout, std::function<void(const std::string&)> send)
      : period_(timeout / 4), send_(std::move(send)) {}

  /// Any thread may call this.
  void pass_on(const message::Message& sent);

 private:
  Seconds period_;
  std::function<void(const std::string&)> send_;
  /// The one that may call MPI.
  std::thread::id thread_ = std::this_thread::get_id();
  std::optional<Seconds> allowance_;
  Stopwatch since_sent_;
};

/// `own` has this end's device, of the `devices` that its rank has. The near end returns the
/// Record, with the names of both devices in its details.
Record measure_near_end(Ranks& pair, const message::Assign& own, std::size_t devices,
                        const Link& link);
void serve_far_end(Ranks& pair, const message::Assign& own, std::size_t devices, const Link& link);

/// Whether the pair's ranks can be relied on after this Record. MPI cannot give up on a call.
bool leaves_ranks_usable(const Record& record);

/// The life of a GPU's end, whose first message was `place`.
[[noreturn]] void serve_as_pair_end(Channel& channel, const Fields& place);

}  // namespace hotsoak
