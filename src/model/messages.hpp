#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "model/gpu_survey.hpp"
#include "model/inventory.hpp"
#include "model/record.hpp"

/// What the supervisor and its child processes say to each other, one JSON value to a line.
namespace hotsoak::message {

/// The descriptor on which a child finds its socket.
inline constexpr int channel_descriptor = 3;

/// To a worker: prepare and verify this case, then wait for Go.
struct Assign {
  Case planned;
  DeviceInfo device;
  bool report_samples = false;
  std::vector<DeviceInfo> partners{};
  /// For a case that runs in groups: all of this rank's devices, and what the search is held to.
  std::vector<DeviceInfo> all_devices{};
  Rendezvous rendezvous{};
  Policy policy{};
};
struct Go {};
/// End the case after the sample in hand. It may arrive too late, and then means nothing.
struct Finish {};

/// From a worker: it is starting `step`, whose size explains a silence of `allowance`.
struct Heartbeat {
  std::string step;
  Seconds allowance{};
  /// Whether a silence now would be others' doing, and say nothing of this node.
  bool waits_for_others = false;
  /// Whether its libraries are loaded and its data is on the device, so that only launches remain.
  bool is_set_up = false;
  /// How the work stands, for people: `loss 2.303, 512 samples/s, 1.2GB`. Most work says nothing.
  std::string status{};
};
struct Ready {};
struct Sample {
  std::size_t number = 0;
  Seconds time{};
  double rate = 0;
  std::string unit{};
};
/// What a long case has measured so far.
struct Partial {
  Record record;
  /// The time since the last one.
  TimelinePoint latest{};
};
struct Result {
  Record record;
};

/// To a process that reads sensors.
struct Watch {
  std::vector<DeviceInfo> devices;
  Seconds interval{};
  /// The host's parts to watch, and how far its log has been read.
  Inventory host{};
  /// The PCI addresses of GPUs that the driver did not list.
  std::vector<std::string> unlisted{};
  /// For a health check: the file that stands while the GPU driver owes an answer.
  std::string silence_file{};
  /// For the worker of a rank other than 0.
  Rendezvous rendezvous{};
};

/// From a health check's probe: it will go on waiting for the driver after its parent has gone.
struct StaysBehind {};

/// The inventory's changing tables, read again.
struct HostReading {
  Inventory seen;
  bool requested = false;
};
/// Asks for a thorough Reading now, or with no device for a HostReading.
struct Poll {
  std::string device;
};
/// What a GPU's management library says about it.
struct GpuFacts {
  std::string device;
  Fields facts{};
};
struct LostGpus {
  std::vector<int> numbers;
};

struct GpuFiles {
  /// Whether this process is refused all GPUs.
  bool denied = false;
  /// By PCI address.
  std::map<std::string, FileAccess> unlisted{};
};

/// Between a worker and its partners.
struct Note {
  std::string text;
};

/// To a process that loads a plugin for its parent.
struct LoadPlugin {
  std::string name{};
  /// Whether it is a back end, whose library must be of the release that it was built for.
  bool as_backend = false;
  /// Whether that back end must be able to drive a GPU.
  bool for_gpu = false;
};

/// To the process that tries ports, and back with their obstacles.
struct Ports {
  std::vector<Port> ports;
};

/// Where a process listens for others of its job, and the secret that both sides must know.
struct Invitation {
  std::vector<std::string> addresses;
  int port = 0;
  std::string secret{};
};

/// From a rank to rank 0, when it joins.
struct Hello {
  std::size_t rank = 0;
  std::string host{};
  /// A scheduler may make several nodes of one machine.
  std::string machine{};
  std::string rack{};
  /// The network interface by which it reached rank 0.
  std::string interface{};
  std::vector<DeviceInfo> devices{};
};

/// To a rank: start a process as one member of a group. Member 0 leads, and invites the others.
struct StartMember {
  std::size_t group = 0;
  std::size_t member = 0;
  std::size_t size = 0;
  Assign assignment{};
  /// For the leader, each member's name.
  std::vector<std::string> names{};
  Invitation invitation{};
  /// The address at which other hosts reach the leader. Its own rank fills it in.
  std::string address{};
};

/// An encoded message between rank 0 and a member, which that member's rank passes on.
struct Relay {
  std::size_t group = 0;
  std::size_t member = 0;
  std::string text{};
};

/// To a rank: kill the group's members.
struct StopGroup {
  std::size_t group = 0;
};

using Message =
    std::variant<Assign, Go, Finish, Heartbeat, Ready, Sample, Partial, Result, DriverReport, Watch,
                 Poll, Reading, GpuFacts, LostGpus, GpuFiles, HostReading, Note, StaysBehind, Ports,
                 Invitation, Hello, StartMember, Relay, StopGroup, LoadPlugin>;

std::string encode(const Message& message);
Message decode(std::string_view line);

}  // namespace hotsoak::message
