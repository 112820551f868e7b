#include "run/worker/groups/agent.hpp"

#include <fmt/format.h>

#include <list>
#include <thread>

#include "base/errors.hpp"
#include "platform/installation.hpp"
#include "platform/launcher.hpp"
#include "platform/process.hpp"
#include "platform/reception.hpp"
#include "run/worker/groups/invitation_file.hpp"
#include "run/worker/heartbeat_sender.hpp"
#include "sensors/network.hpp"

namespace hotsoak {
namespace {

class MemberProcess {
 public:
  explicit MemberProcess(const message::StartMember& start)
      : group_(start.group),
        member_(start.member),
        process_(own_executable(), {"hotsoak", "__member", start.assignment.device.name}) {
    channel().send(start);
  }

  [[nodiscard]] std::size_t group() const { return group_; }
  [[nodiscard]] bool leads() const { return member_ == 0; }
  Channel& channel() { return process_.channel(); }
  void stop() { process_.stop(); }

  /// Passes on all that it has said, and its death. Returns whether it is alive.
  bool relay_to(const Channel& coordinator) {
    const auto relay = [&](const message::Message& said) {
      coordinator.send(message::Relay{group_, member_, message::encode(said)});
    };
    while (const auto said = channel().try_receive()) {
      if (!std::holds_alternative<message::Partial>(*said)) relay(*said);
    }
    if (!channel().closed()) return true;
    const ExitStatus status = process_.await_death();
    relay(message::Result{{.outcome = status.was_meant() ? Outcome::not_run : Outcome::crashed,
                           .reason = "its worker " + status.describe()}});
    return false;
  }

 private:
  std::size_t group_;
  std::size_t member_;
  ChildProcess process_;
};

void obey(message::Message order, const Channel& coordinator, const std::string& address,
          std::list<MemberProcess>& members) {
  if (auto* start = std::get_if<message::StartMember>(&order)) {
    start->address = address;
    members.emplace_back(*start);
  } else if (const auto* relay = std::get_if<message::Relay>(&order)) {
    for (MemberProcess& member : members) {
      if (member.group() == relay->group && member.leads())
        member.channel().send(message::decode(relay->text));
    }
  } else if (const auto* stop = std::get_if<message::StopGroup>(&order)) {
    // All at once, since a GPU's process takes a while to end.
    for (MemberProcess& member : members) {
      if (member.group() == stop->group) member.stop();
    }
    members.remove_if([&](const MemberProcess& member) { return member.group() == stop->group; });
  } else if (std::holds_alternative<message::Poll>(order)) {
    coordinator.send(message::HostReading{
        .seen = {.facts = {}, .tables = {{"rdma_ports", rdma_ports(SystemFiles())}}}});
  }
}

}  // namespace

message::Hello introduce(std::span<const DeviceInfo> devices) {
  return {.rank = find_launch().rank,
          .host = node_name(),
          .machine = host_name(),
          .rack = scheduler_switch(),
          .devices = {devices.begin(), devices.end()}};
}

void run_agent(Channel& coordinator, const std::string& address,
               const SupervisorConnection& supervisor) {
  HeartbeatSender heartbeats(supervisor);
  heartbeats.wait_for_others("serving rank 0");
  for (std::list<MemberProcess> members; !coordinator.closed();) {
    std::vector<int> descriptors{coordinator.descriptor()};
    for (MemberProcess& member : members) descriptors.push_back(member.channel().descriptor());
    wait_for_input(descriptors, Seconds(1));
    while (auto order = coordinator.try_receive()) {
      obey(std::move(*order), coordinator, address, members);
      heartbeats.beat();
    }
    members.remove_if([&](MemberProcess& member) { return !member.relay_to(coordinator); });
  }
}

bool serve_groups(const message::Invitation& invitation, const message::Watch& rank,
                  const SupervisorConnection& supervisor) {
  std::optional<Channel> coordinator = accept_invitation(invitation);
  if (!coordinator) return false;
  const LocalEnd own = local_end_of(*coordinator);
  message::Hello hello = introduce(rank.devices);
  hello.interface = own.interface;
  coordinator->send(hello);
  HeartbeatSender(supervisor).begin("waiting for the other ranks", rank.rendezvous.patience);
  // Rank 0 answers when the meeting is over, unless it has given the meeting up.
  if (!coordinator->receive()) return false;
  run_agent(*coordinator, own.address, supervisor);
  return true;
}

bool serve_groups_without_mpi(const message::Watch& rank, const SupervisorConnection& supervisor) {
  const Rendezvous& rendezvous = rank.rendezvous;
  HeartbeatSender heartbeats(supervisor);
  heartbeats.begin("waiting for rank 0", rendezvous.patience);
  const Seconds patience = wait_for_file(rendezvous);
  for (const Stopwatch waited; waited.elapsed() < patience; heartbeats.beat()) {
    const std::optional<message::Invitation> invitation = InvitationFile::read(rendezvous.folder);
    if (invitation && serve_groups(*invitation, rank, supervisor)) return true;
    std::this_thread::sleep_for(Seconds(0.05));
  }
  if (can_meet_through_mpi()) return false;
  throw Unavailable(
      fmt::format("rank {} did not find rank 0 in {}; all ranks need one shared --results-dir, and "
                  "TCP between them",
                  find_launch().rank, format_duration(rendezvous.patience)));
}

}  // namespace hotsoak
