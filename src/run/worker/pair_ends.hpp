#pragma once

#include <thread>

#include "device/world.hpp"
#include "platform/channel.hpp"
#include "run/worker/supervisor_connection.hpp"

/// The two ends of one case of `--pairs`. NVSHMEM ties a process to one peer until it exits. So a
/// GPU's end runs in a child process, and its rank relays its messages. A CPU's end needs MPI, so
/// it runs in the rank itself.
namespace hotsoak {

/// Measures how long another process has been silent. Time spent suspended does not count.
class SilenceTimer {
 public:
  void hear(message::Heartbeat doing);
  /// Whether the silence is longer than `timeout` plus its last heartbeat's allowance. Call it
  /// several times a second.
  bool outlasts(Seconds timeout);
  /// For a reason, such as `was silent for 1m while sampling`.
  [[nodiscard]] std::string text() const;

 private:
  message::Heartbeat doing_{.step = "starting"};
  Seconds length_{};
  Stopwatch lap_;
};

/// Passes heartbeats on to other ranks, but only as many as their deadlines need.
class HeartbeatRelay {
 public:
  HeartbeatRelay(Seconds timeout, std::function<void(const std::string&)> send)
      : period_(timeout / 4), send_(std::move(send)) {}

  /// Any thread may call this.
  void pass_on(const message::Message& sent);

 private:
  Seconds period_;
  std::function<void(const std::string&)> send_;
  /// The only thread that may call MPI.
  std::thread::id thread_ = std::this_thread::get_id();
  std::optional<Seconds> allowance_;
  Stopwatch since_sent_;
};

/// Each runs one end. `own` names this end's device, and `devices` is how many its rank has. The
/// near end returns the Record, with both devices' names in its details.
Record measure_near_end(Ranks& pair, const message::Assign& own, std::size_t devices,
                        const SupervisorConnection& supervisor);
void serve_far_end(Ranks& pair, const message::Assign& own, std::size_t devices,
                   const SupervisorConnection& supervisor);

/// Whether the pair's ranks can be used again after this Record. A stuck MPI call cannot be
/// cancelled.
bool leaves_ranks_usable(const Record& record);

/// The main function of the child process that runs a GPU's end. `place` is its first message.
[[noreturn]] void serve_as_pair_end(Channel& channel, const Fields& place);

}  // namespace hotsoak
